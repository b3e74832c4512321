// A cubin is an ELF file with one code section for each function. Subroutines that only one function calls,
// such as double division, lie in that function's section under symbols of their own.

#include "binary/cubin.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

#include "binary/limits.h"
#include "binary/line_table.h"
#include "binary/sass.h"

namespace kernfit::binary {
namespace {

namespace ELF = llvm::ELF;
using catalog::Image;
using catalog::Suffix;

constexpr uint8_t kKernelSymbol = 0x10;  // in st_other
constexpr uint8_t kNewAbi = 8;           // CUDA 13, and 12.8 from sm_100

// From sm_90 a kernel's shared section begins with the kilobyte that the driver reserves in every block.
constexpr int kFirstCapabilityWithReserve = 90;
constexpr uint32_t kReservedSharedBytes = 1024;

enum class Attribute : uint8_t {
  max_threads = 0x05,
  arch_specific = 0x09,  // in .nv.compat
  required_threads = 0x10,
  stack_bytes = 0x12,
  registers = 0x2F,
};

struct Symbol {
  llvm::StringRef name;
  CodeAddress address;
  bool is_function = false;
  bool is_kernel = false;
};

// The records of .nv.info and .nv.compat are a format, an attribute and 16 bits. Those are the value, or for
// format 4 the length of the value that follows.
void for_each_attribute(llvm::StringRef bytes,
                        llvm::function_ref<void(Attribute, llvm::StringRef value)> visit) {
  constexpr char kSized = 4;
  while (bytes.size() >= 4) {
    const size_t length = bytes[0] == kSized ? llvm::support::endian::read16le(bytes.data() + 2) : 0;
    visit(static_cast<Attribute>(bytes[1]),
          bytes[0] == kSized ? bytes.substr(4, length) : bytes.substr(2, 2));
    bytes = bytes.substr(4 + length);
  }
}

uint32_t word_at(llvm::StringRef value, size_t index) {
  return value.size() < 4 * (index + 1) ? 0 : llvm::support::endian::read32le(value.data() + 4 * index);
}

class CubinReader {
 public:
  CubinReader(Input& input, SectionTable table, Image image, Detail detail, bool is_linked)
      : input_(input),
        table_(std::move(table)),
        image_(image),
        // The linker has yet to lay out a relocatable kernel's shared memory, and to add what its callees
        // need.
        reads_resources_(detail != Detail::names && is_linked),
        counts_(detail == Detail::fp64 && image.target.capability >= kFirstCountedCapability) {}

  llvm::Expected<Image> read(FunctionVisitor visit) {
    if (llvm::Error error = read_tables()) return error;
    std::vector<Symbol> functions;
    llvm::copy_if(symbols_, std::back_inserter(functions), std::mem_fn(&Symbol::is_function));
    std::ranges::sort(functions, {},
                      [](const Symbol& one) { return std::pair(one.address, std::string_view(one.name)); });
    for (llvm::ArrayRef<Symbol> rest = functions; !rest.empty();) {
      const auto group = rest.take_while(
          [&](const Symbol& next) { return next.address.section == rest[0].address.section; });
      rest = rest.drop_front(group.size());
      if (llvm::Error error = read_function(group, visit)) return error;
    }
    return image_;
  }

 private:
  // Sections may overlap, so that only a bound on the sum keeps the work in step with the input.
  llvm::Expected<llvm::StringRef> bytes_of(const ElfSection& section) {
    bytes_read_ += std::min(section.sh_size, kMaxSectionBytes);
    if (bytes_read_ > 2 * *input_.size() + kMaxSectionBytes * (section.sh_size > kMaxSectionBytes))
      return failure("corrupt section table");
    return read_section(input_, section);
  }

  llvm::Error read_tables() {
    auto names = bytes_of(table_.names);
    if (!names) return names.takeError();
    const std::string section_names = names->str();
    for (const ElfSection& section : table_.sections) {
      const llvm::StringRef name = string_at(llvm::StringRef(section_names).substr(section.sh_name, 32), 0);
      if (llvm::Error error = read_table(name, section)) return error;
    }
    if (!line_program_.empty()) lines_ = LineTable(line_program_, line_relocations_);
    return llvm::Error::success();
  }

  llvm::Error read_table(llvm::StringRef name, const ElfSection& section) {
    const auto use = [&](auto action) -> llvm::Error {
      auto bytes = bytes_of(section);
      if (!bytes) return bytes.takeError();
      action(*bytes);
      return llvm::Error::success();
    };
    using Bytes = llvm::StringRef;
    if (name == ".strtab" && symbols_.empty()) return use([&](Bytes bytes) { symbol_names_ = bytes.str(); });
    if (name == ".symtab" && symbols_.empty()) return use([&](Bytes bytes) { read_symbols(bytes); });
    if (name == ".symtab_shndx") return use([&](Bytes bytes) { read_large_section_numbers(bytes); });
    if (name == ".note.nv.tkinfo") return use([&](Bytes bytes) { apply_toolkit_note(bytes, image_); });
    if (name == ".nv.compat")
      return use([&](Bytes bytes) {
        for_each_attribute(bytes, [&](Attribute attribute, Bytes value) {
          if (attribute == Attribute::arch_specific && value.starts_with("\1"))
            image_.target.suffix = Suffix::arch;
        });
      });
    if (reads_resources_ && name.starts_with(".nv.info"))
      return use([&](Bytes bytes) { read_resources(bytes, section.sh_info); });
    if (reads_resources_ && name.starts_with(".nv.shared."))
      resources_[section.sh_info].shared_bytes = section.sh_size;
    if (!counts_ || section.sh_size > kMaxSectionBytes) return llvm::Error::success();
    if (name == ".debug_line") return use([&](Bytes bytes) { line_program_ = bytes.str(); });
    if (name == ".rel.debug_line" || name == ".rela.debug_line")
      return use([&](Bytes bytes) { read_line_relocations(bytes, section.sh_type == ELF::SHT_RELA); });
    if (name.starts_with(".nv.constant2."))
      return use([&](Bytes bytes) { trig_factors_[section.sh_info] = find_trig_factor(bytes); });
    return llvm::Error::success();
  }

  void read_symbols(llvm::StringRef bytes) {
    Input table = Input::of_bytes(bytes);
    while (const auto symbol = table.record<ELF::Elf64_Sym>(symbols_.size() * sizeof(ELF::Elf64_Sym))) {
      const bool is_function = symbol->getType() == ELF::STT_FUNC && symbol->st_shndx != ELF::SHN_UNDEF;
      const llvm::StringRef name = llvm::StringRef(symbol_names_).substr(symbol->st_name, kMaxNameBytes);
      symbols_.push_back({is_function ? string_at(name, 0) : "",
                          {symbol->st_shndx, static_cast<uint32_t>(symbol->st_value)},
                          is_function,
                          (symbol->st_other & kKernelSymbol) != 0});
    }
  }

  void read_large_section_numbers(llvm::StringRef bytes) {
    for (size_t i = 0; i < std::min(symbols_.size(), bytes.size() / 4); ++i)
      if (symbols_[i].address.section == ELF::SHN_XINDEX)
        symbols_[i].address.section = llvm::support::endian::read32le(bytes.data() + 4 * i);
  }

  // A record of the whole cubin begins with its function's symbol. One of a function's own table does not.
  void read_resources(llvm::StringRef bytes, uint32_t code_section) {
    for_each_attribute(bytes, [&](Attribute attribute, llvm::StringRef value) {
      if (attribute == Attribute::max_threads || attribute == Attribute::required_threads)
        resources_[code_section].launch_bound = word_at(value, 0) * word_at(value, 1) * word_at(value, 2);
      const uint32_t symbol = word_at(value, 0);
      if (symbol >= symbols_.size() || !symbols_[symbol].is_kernel) return;
      const uint32_t section = symbols_[symbol].address.section;
      if (attribute == Attribute::registers) resources_[section].registers = word_at(value, 1);
      // A recursive kernel's stack has no bound.
      if (attribute == Attribute::stack_bytes && word_at(value, 1) != UINT32_MAX)
        resources_[section].local_bytes = word_at(value, 1);
    });
  }

  Resources resources_of(uint32_t section) {
    Resources resources = resources_[section];
    if (resources.registers == 0) resources.registers = table_.sections[section].sh_info >> 24;
    if (image_.target.capability >= kFirstCapabilityWithReserve &&
        resources.shared_bytes >= kReservedSharedBytes)
      resources.shared_bytes -= kReservedSharedBytes;
    return resources;
  }

  void read_line_relocations(llvm::StringRef bytes, bool has_addends) {
    const size_t size = has_addends ? sizeof(ELF::Elf64_Rela) : sizeof(ELF::Elf64_Rel);
    for (; bytes.size() >= size && line_relocations_.size() < kMaxSections; bytes = bytes.drop_front(size)) {
      ELF::Elf64_Rela relocation{};
      std::memcpy(&relocation, bytes.data(), size);
      if (relocation.getSymbol() >= symbols_.size()) continue;
      CodeAddress target = symbols_[relocation.getSymbol()].address;
      target.offset += static_cast<uint32_t>(relocation.r_addend);
      line_relocations_[relocation.r_offset] = target;
    }
  }

  // `symbols` are those of one section, by address.
  llvm::Error read_function(llvm::ArrayRef<Symbol> symbols, FunctionVisitor visit) {
    const Symbol* kernel = llvm::find_if(symbols, std::mem_fn(&Symbol::is_kernel));
    const Symbol& owner = kernel == symbols.end() ? symbols.front() : *kernel;
    Function function{.symbol = owner.name, .is_kernel = owner.is_kernel, .counted = counts_};
    const uint32_t section = owner.address.section;
    if (section >= table_.sections.size()) return failure("corrupt symbol table");
    if (reads_resources_ && owner.is_kernel) function.resources = resources_of(section);
    if (counts_) {
      auto code = bytes_of(table_.sections[section]);
      if (!code) return code.takeError();
      const SassCount count = count_sass(*code, image_.target.capability, trig_factors_[section]);
      function.atomics = count.atomics;
      attribute(count.instructions, symbols, function);
    }
    visit(function);
    return llvm::Error::success();
  }

  // Subroutines are left without a line, for ptxas gives them that of the kernel's closing brace.
  void attribute(llvm::ArrayRef<Fp64Instruction> instructions, llvm::ArrayRef<Symbol> symbols,
                 Function& function) const {
    llvm::StringRef routine = library_routine(symbols.front().name);
    for (const Fp64Instruction& instruction : instructions) {
      while (symbols.size() > 1 && symbols[1].address.offset <= instruction.address) {
        symbols = symbols.drop_front();
        routine = library_routine(symbols.front().name);
      }
      const LineTable::Line line = routine.empty()
                                       ? lines_.find({symbols.front().address.section, instruction.address})
                                       : LineTable::Line();
      ++function
            .fp64[{line.file, line.number, instruction.in_trig_reduction ? kFloatTrigReduction : routine}];
    }
  }

  Input& input_;
  SectionTable table_;
  Image image_;
  bool reads_resources_;
  bool counts_;
  uint64_t bytes_read_ = 0;
  std::string symbol_names_;
  std::vector<Symbol> symbols_;
  std::string line_program_;
  std::map<uint64_t, CodeAddress> line_relocations_;
  LineTable lines_;
  std::map<uint32_t, Resources> resources_;                 // by code section
  std::map<uint32_t, std::optional<size_t>> trig_factors_;  // by code section
};

// The letters, digits and dots that follow `label`.
llvm::StringRef word_after(llvm::StringRef text, llvm::StringRef label) {
  return text.split(label).second.take_while([](char c) { return llvm::isAlnum(c) || c == '.'; });
}

}  // namespace

std::optional<Image> cubin_image(const ElfHeader& header) {
  if (header.e_machine != ELF::EM_CUDA || header.e_shentsize != sizeof(ElfSection)) return std::nullopt;
  const bool new_abi = header.e_ident[ELF::EI_ABIVERSION] >= kNewAbi;
  Image image;
  image.target.capability = static_cast<int>((header.e_flags >> (new_abi ? 8 : 0)) & 0xFF);
  if (header.e_flags & (new_abi ? 0x8 : 0x800)) image.target.suffix = Suffix::arch;
  if (!new_abi && header.e_version >= 20 && header.e_version < 130)
    image.toolkit =
        catalog::Version{static_cast<int>(header.e_version / 10), static_cast<int>(header.e_version % 10)};
  return image;
}

uint64_t cubin_size(Input& input, uint64_t offset, const ElfHeader& header) {
  constexpr uint64_t kLeadingTableBytes = 64 << 10;
  const auto end = [](uint64_t start, uint64_t size) {
    return std::min(start, kMiB * kMiB) + std::min(size, kMiB * kMiB);
  };
  const uint64_t table_end = end(header.e_shoff, header.e_shnum * sizeof(ElfSection));
  const uint64_t segments_end = end(header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize);
  // CuPy takes a cubin's last byte, which is 0, for the end of a string, and drops it.
  uint64_t size = std::max({uint64_t{sizeof header}, table_end, segments_end - (segments_end > 0)});
  if (table_end > kLeadingTableBytes) return size;
  Input start = Input::of_bytes(input.at(offset, table_end));
  const SectionTable table =
      llvm::expectedToOptional(read_section_table(start, header)).value_or(SectionTable());
  for (const ElfSection& section : table.sections)
    if (section.sh_type == ELF::SHT_PROGBITS || section.sh_type == ELF::SHT_SYMTAB ||
        section.sh_type == ELF::SHT_STRTAB)
      size = std::max(size, end(section.sh_offset, section.sh_size));
  return size;
}

void apply_toolkit_note(llvm::StringRef bytes, Image& image) {
  constexpr size_t kNoteBytes = 1024;
  const llvm::StringRef note =
      bytes.substr(std::string_view(bytes).find("Cuda compilation tools, release "), kNoteBytes);
  if (const auto toolkit = catalog::parse_version(word_after(note, "release "))) image.toolkit = toolkit;
  const auto target = catalog::parse_target(word_after(note, "-arch sm_"));
  if (target && target->capability == image.target.capability && image.target.suffix == Suffix::none)
    image.target = *target;
}

llvm::Expected<Image> read_cubin(Input& input, Detail detail, FunctionVisitor visit) {
  const auto header = read_elf_header(input);
  if (!header && input.at(0, 5) == "\177ELF\1")
    return llvm::make_error<OverLimit>("32-bit cubins are not read");
  const auto image = header ? cubin_image(*header) : std::nullopt;
  if (!image) return input.error().empty() ? failure("corrupt ELF header") : input.cut_short("");
  auto table = read_section_table(input, *header);
  if (!table) return table.takeError();
  return CubinReader(input, std::move(*table), *image, detail, header->e_type != ELF::ET_REL).read(visit);
}

}  // namespace kernfit::binary
