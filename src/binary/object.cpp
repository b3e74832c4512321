// Device code is found by searching, not by sections, for libraries keep much of theirs among their data. The
// sections then say what each container is for, and where one that is not whole means damage.

#include "binary/object.h"

#include <llvm/BinaryFormat/COFF.h>

#include "binary/elf.h"
#include "binary/search.h"

namespace kernfit::binary {
namespace {

namespace COFF = llvm::COFF;
namespace ELF = llvm::ELF;
using base::Span;

constexpr Span kEverything{0, UINT64_MAX};

// A stretch of the file that is meant for device code.
struct Region {
  Span range;
  Place place = Place::registered;
  bool is_packed_full = false;  // of containers, with nothing between them
};
using Regions = std::vector<Region>;

// Cut short where the end would overflow.
Span range_of(uint64_t offset, uint64_t size = UINT64_MAX) {
  return {offset, std::min(size, UINT64_MAX - offset)};
}

// Code, symbols and debugging information are most of a large library, and hold no device code.
std::vector<Span> ranges_to_search(Input& input, const SectionTable& table) {
  std::vector<Span> ranges{range_of(table.names.sh_offset, table.names.sh_size)};
  for (const ElfSection& section : table.sections) {
    if (section.sh_type != ELF::SHT_PROGBITS || (section.sh_flags & ELF::SHF_EXECINSTR)) continue;
    if (!(section.sh_flags & ELF::SHF_ALLOC) &&
        input.at(table.names.sh_offset + section.sh_name, 6) == ".debug")
      continue;
    ranges.push_back(range_of(section.sh_offset, section.sh_size));
  }
  std::ranges::sort(ranges, {}, &Span::offset);
  return ranges;
}

llvm::Expected<Regions> search_elf(Input& input, Search& search) {
  const auto header = read_elf_header(input);
  if (!header) return input.cut_short("the ELF header");
  if (!input.is_seekable()) search.run({0, header->e_shoff});
  auto table = read_section_table(input, *header);
  if (table && !table->sections.empty() && input.is_seekable())
    for (const Span range : ranges_to_search(input, *table)) search.run(range);
  else if (table && !table->sections.empty())
    search.run(range_of(header->e_shoff + table->sections.size() * sizeof(ElfSection)));
  else
    search.run(kEverything);
  if (!table) return table.takeError();

  Regions regions;
  for (const ElfSection& section : table->sections) {
    if (section.sh_type != ELF::SHT_PROGBITS) continue;
    const llvm::StringRef name = search.section_name_at(table->names.sh_offset + section.sh_name);
    if (name.empty()) continue;
    const bool is_leftover = name == kRelocatableSection && header->e_type != ELF::ET_REL;
    regions.push_back({range_of(section.sh_offset, section.sh_size),
                       is_leftover ? Place::leftover : Place::registered, true});
  }
  if (table->sections.empty()) regions.push_back({kEverything});
  return regions;
}

llvm::Expected<Regions> search_pe(Input& input, Search& search) {
  constexpr uint64_t kSignatureOffsetAt = 0x3C;
  const uint64_t start = input.record<uint32_t>(kSignatureOffsetAt).value_or(0);
  if (input.at(start, sizeof COFF::PEMagic) != llvm::StringRef(COFF::PEMagic, sizeof COFF::PEMagic))
    return Regions();  // a DOS program, or text that starts with "MZ"
  const uint64_t header_at = start + sizeof COFF::PEMagic;
  const auto count = input.record<uint16_t>(header_at + 2);
  const auto optional_header_size = input.record<uint16_t>(header_at + 16);
  if (!count || !optional_header_size) return input.cut_short("the PE header");

  Regions regions;
  uint64_t at = header_at + COFF::Header16Size + *optional_header_size;
  for (unsigned i = 0; i < *count; ++i, at += COFF::SectionSize) {
    const auto section = input.record<COFF::section>(at);
    if (!section) return input.cut_short("the section table");
    const llvm::StringRef name(section->Name, COFF::NameSize);
    const Span range = range_of(section->PointerToRawData, section->SizeOfRawData);
    if (kLoadableSection.starts_with(name)) regions.push_back({range, Place::registered});
    if (kRelocatableSection.starts_with(name)) regions.push_back({range, Place::leftover});
  }
  search.run(range_of(at));
  for (const Region& region : regions)
    if (input.is_seekable() && !input.reaches(region.range.end())) return input.cut_short("the device code");
  return regions;
}

llvm::Expected<Regions> search_object(Input& input, Format format, Search& search) {
  if (format == Format::elf) return search_elf(input, search);
  if (format == Format::pe) return search_pe(input, search);
  search.run(kEverything);
  if (format == Format::fatbin && input.size()) return Regions{{{0, *input.size()}, Place::registered, true}};
  return Regions{{kEverything}};
}

llvm::Error check(const Region& region, const Search& search) {
  const auto broken = search.broken().lower_bound(region.range.offset);
  if (broken != search.broken().end() && region.range.contains(broken->first))
    return failure("{0}, at byte {1}", broken->second, broken->first);
  if (region.is_packed_full && search.bytes_explained(region.range) < region.range.length)
    return failure("corrupt: some of the device code from byte {0} on is not in a container",
                   region.range.offset);
  return llvm::Error::success();
}

Place place_at(const Regions& sorted, uint64_t offset) {
  const auto after =
      std::ranges::upper_bound(sorted, offset, {}, [](const Region& region) { return region.range.offset; });
  return after != sorted.begin() && after[-1].range.contains(offset) ? after[-1].place : Place::embedded;
}

}  // namespace

void read_object(Input& input, Format format, Collector& collector) {
  std::vector<Container>& containers = collector.binary().containers;
  const size_t first = containers.size();
  Search search(input, collector, /*keeps_any_ptx=*/format == Format::ptx);
  auto regions = search_object(input, format, search);
  if (collector.is_full()) return llvm::consumeError(regions.takeError());
  if (!regions) return collector.report(regions.takeError());
  if (!input.error().empty()) return collector.report(input.cut_short(""));

  std::ranges::sort(*regions, {}, [](const Region& region) { return region.range.offset; });
  const bool is_linked =
      !search.met_empty_container() &&
      llvm::is_contained(llvm::map_range(*regions, std::mem_fn(&Region::place)), Place::registered);
  for (Container& container : llvm::drop_begin(containers, first)) {
    container.place = place_at(*regions, container.offset);
    // Where nothing was linked, the relocatable code is all there is.
    if (container.place == Place::leftover && !is_linked) container.place = Place::registered;
    // A program may patch what it embeds before it loads it.
    if (container.place == Place::registered && !container.damage.empty())
      collector.report(llvm::createStringError(container.damage));
  }
  // Elsewhere, what merely looks like the start of device code may be a constant in a program that reads it.
  if (format == Format::other_object || (format == Format::unknown && containers.size() > first)) return;
  for (const Region& region : *regions) collector.report(check(region, search));
}

}  // namespace kernfit::binary
