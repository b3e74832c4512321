#include "binary/search.h"

#include <array>

#include "binary/cubin.h"
#include "binary/ptx.h"

namespace kernfit::binary {
namespace {

constexpr size_t kMarkBytes = 4;
constexpr llvm::StringLiteral kElfMark = "\177ELF";
constexpr llvm::StringLiteral kZstdMark = "\x28\xB5\x2F\xFD";
constexpr llvm::StringLiteral kPtxMark = ".version";
constexpr std::array<llvm::StringLiteral, 6> kMarks{kContainerMagic, kElfMark,         kZstdMark,
                                                    kPtxMark,        kLoadableSection, kRelocatableSection};

constexpr size_t kFirstStep = 256;
constexpr size_t kLongestStep = 128 << 10;
constexpr size_t kMaxRemembered = 4096;
constexpr uint64_t kEnd = UINT64_MAX;

bool starts_with_mark(const char* at) {
  for (const llvm::StringRef mark : kMarks)
    if (std::memcmp(at, mark.data(), kMarkBytes) == 0) return true;
  return false;
}

// The offset of the first mark, or the size of `bytes`. Tests each mark's first and fourth byte at 32 offsets
// at once, and looks closer only where both match.
#if defined(__x86_64__)
__attribute__((target_clones("avx2", "default")))
#endif
size_t find_mark(llvm::StringRef bytes) {
  using Lanes = char __attribute__((vector_size(32)));
  const char* data = bytes.data();
  size_t start = 0;
  for (; start + sizeof(Lanes) + kMarkBytes <= bytes.size(); start += sizeof(Lanes)) {
    Lanes firsts;
    Lanes fourths;
    std::memcpy(&firsts, data + start, sizeof(Lanes));
    std::memcpy(&fourths, data + start + 3, sizeof(Lanes));
    Lanes near{};
#pragma GCC unroll 6
    for (const llvm::StringRef mark : kMarks) near |= (firsts == mark[0]) & (fourths == mark[3]);
    uint64_t words[4];
    std::memcpy(words, &near, sizeof near);
    if ((words[0] | words[1] | words[2] | words[3]) == 0) continue;
    for (size_t i = 0; i < sizeof(Lanes); ++i)
      if (near[i] && starts_with_mark(data + start + i)) return start + i;
  }
  for (; start + kMarkBytes <= bytes.size(); ++start)
    if (starts_with_mark(data + start)) return start;
  return bytes.size();
}

}  // namespace

void Search::run(base::Span range) {
  position_ = std::max(position_, range.offset);
  // Containers mostly follow each other, so the steps after one start short.
  for (size_t step = kFirstStep; position_ < range.end() && !collector_.is_full();) {
    const llvm::StringRef bytes = input_.at(position_, std::min<uint64_t>(step, range.end() - position_));
    if (bytes.size() < kMarkBytes) return;
    const size_t mark = find_mark(bytes);
    if (mark < bytes.size()) {
      position_ = examine(position_ + mark);
      step = kFirstStep;
    } else {
      position_ += bytes.size() - (kMarkBytes - 1);
      step = std::min(4 * step, kLongestStep);
    }
  }
}

uint64_t Search::examine(uint64_t offset) {
  const llvm::StringRef head = input_.at(offset, 16);
  if (head.starts_with(kContainerMagic)) return take_container(offset);
  if (head.starts_with(kElfMark)) return take_cubin(offset);
  if (head.starts_with(kZstdMark)) return take_packed_cubin(offset);
  if (head.starts_with(kPtxMark)) return take_ptx(offset);
  for (const llvm::StringRef name : {kLoadableSection, kRelocatableSection}) {
    if (string_at(head, 0) != name) continue;
    // The section names stand near the end.
    if (section_names_.size() == kMaxRemembered) section_names_.erase(section_names_.begin());
    section_names_[offset] = name;
  }
  return offset + 1;
}

uint64_t Search::take_container(uint64_t offset) {
  uint64_t end = offset;
  collector_.open(offset);
  if (auto error =
          read_container(input_, end, [&](const Entry& entry) { collector_.add_image(input_, entry); })) {
    note_broken(offset, std::move(error));
    return end;
  }
  collector_.close();
  met_empty_container_ |= end == offset + kContainerHeaderBytes;
  if (!containers_.empty() && containers_.back().end() == offset)
    containers_.back().length += end - offset;
  else if (containers_.size() < kMaxImagesPerBinary)
    containers_.push_back(base::Span::between(offset, end));
  return end;
}

uint64_t Search::take_cubin(uint64_t offset) {
  const auto header = read_elf_header(input_, offset);
  const auto image = header ? cubin_image(*header) : std::nullopt;
  if (!image) return offset + 1;
  const uint64_t size = cubin_size(input_, offset, *header);
  collector_.open(offset);
  if (!input_.is_seekable() || input_.reaches(offset + size))
    collector_.add_bare_cubin(input_, {*image, offset, size, size});
  if (!input_.reaches(offset + size)) {
    note_broken(offset, input_.cut_short("a cubin"));
    return offset + 1;
  }
  collector_.close();
  return offset + size;
}

uint64_t Search::take_packed_cubin(uint64_t offset) {
  const auto size = zstd_content_size(input_.at(offset, 32));
  if (!size || *size < sizeof(ElfHeader)) return offset + 1;
  if (llvm::Error error = collector_.budget().spend(kZstdBlockBytes)) return give_up(std::move(error));
  const std::string start = unpack_first_block(input_.at(offset, kZstdBlockBytes));
  Input start_input = Input::of_bytes(start);
  const auto header = read_elf_header(start_input);
  auto image = header ? cubin_image(*header) : std::nullopt;
  if (!image) return offset + 1;
  apply_toolkit_note(start, *image);

  for (uint64_t window = kZstdBlockBytes; window <= kMaxStoredImageBytes; window *= 2) {
    if (llvm::Error error = collector_.budget().spend(window)) return give_up(std::move(error));
    const auto stored_size = zstd_frame_size(input_.at(offset, window));
    if (!stored_size) continue;
    collector_.open(offset);
    collector_.add_bare_cubin(input_, {*image, offset, *stored_size, *size, Codec::zstd});
    collector_.close();
    return offset + *stored_size;
  }
  return offset + 1;
}

uint64_t Search::take_ptx(uint64_t offset) {
  const auto image = ptx_image(input_.at(offset, 1024));
  if (!image) return offset + 1;
  uint64_t end = offset;
  collector_.open(offset);
  if (llvm::Error error = collector_.add_bare_ptx(input_, end, *image))
    note_broken(offset, std::move(error));
  else if (collector_.has_kernels() || keeps_any_ptx_)
    collector_.close();
  return std::max(end, offset + 1);
}

uint64_t Search::give_up(llvm::Error error) {
  collector_.report(std::move(error));
  return kEnd;
}

void Search::note_broken(uint64_t offset, llvm::Error error) {
  std::string cause = toString(std::move(error));
  if (broken_.size() < kMaxRemembered) broken_[offset] = std::move(cause);
}

llvm::StringRef Search::section_name_at(uint64_t offset) const {
  const auto found = section_names_.find(offset);
  return found == section_names_.end() ? "" : found->second;
}

uint64_t Search::bytes_explained(base::Span range) const {
  constexpr uint64_t kPadding = 64;
  uint64_t bytes = 0;
  for (auto run = std::ranges::upper_bound(containers_, range.offset, {}, &base::Span::end);
       run != containers_.end() && run->offset < range.end(); ++run)
    bytes += run->length + kPadding;
  return bytes;
}

}  // namespace kernfit::binary
