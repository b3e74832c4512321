#include "binary/input.h"

#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <unistd.h>

#include <bit>

#include "base/error.h"

namespace kernfit::binary {
namespace {

static_assert(std::endian::native == std::endian::little, "records are read as they lie");

// Enough for a container's header and its first entry's, which saves a system call for each.
constexpr size_t kLeastRead = 256;
// No input is this long, and a sum of two offsets below it cannot overflow.
constexpr uint64_t kMaxOffset = uint64_t{1} << 60;

struct Descriptor {
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number); }

  int number;
};

llvm::Expected<size_t> read_fully(int descriptor, uint64_t offset, llvm::MutableArrayRef<char> buffer) {
  size_t done = 0;
  while (done < buffer.size()) {
    auto count = llvm::sys::fs::readNativeFileSlice(descriptor, buffer.drop_front(done), offset + done);
    if (!count) return count.takeError();
    if (*count == 0) break;
    done += *count;
  }
  return done;
}

}  // namespace

Input Input::seekable(Reader reader, uint64_t size) {
  Input input = stream(std::move(reader));
  input.size_ = size;
  return input;
}

Input Input::stream(Reader reader) {
  Input input;
  input.reader_ = std::move(reader);
  return input;
}

Input Input::of_bytes(llvm::StringRef bytes) {
  Input input = seekable(nullptr, bytes.size());
  input.window_ = bytes;
  return input;
}

// Files are read, not mapped: a mapped file that shrinks under us would end the process.
llvm::Expected<Input> Input::of_file(llvm::StringRef path) {
  const int number = open(path.str().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (number < 0) return failure("cannot read: {0}", llvm::errnoAsErrorCode().message());
  const auto file = std::make_shared<Descriptor>(number);
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(number, status) || !llvm::sys::fs::is_regular_file(status))
    return failure("cannot read: not a regular file");
  return seekable([file](uint64_t offset, auto buffer) { return read_fully(file->number, offset, buffer); },
                  status.getSize());
}

size_t Input::read(uint64_t offset, llvm::MutableArrayRef<char> buffer) {
  if (size_) buffer = buffer.take_front(*size_ - std::min(offset, *size_));
  if (buffer.empty() || !error_.empty()) return 0;
  llvm::Expected<size_t> count = reader_(offset, buffer);
  if (count) return *count;
  error_ = llvm::toString(count.takeError());
  return 0;
}

llvm::StringRef Input::at(uint64_t offset, size_t size) {
  if (offset >= size_.value_or(kMaxOffset) || (!size_ && offset < window_start_)) return {};
  if (size_) size = std::min<uint64_t>(size, *size_ - offset);
  const llvm::StringRef held = offset < window_start_ ? "" : window_.substr(offset - window_start_);
  if (held.size() >= size || !reader_) return held.take_front(size);

  if (!held.empty()) std::memmove(buffer_.data(), held.data(), held.size());
  buffer_.resize_for_overwrite(std::max(size, kLeastRead));
  const size_t added = read(offset + held.size(), llvm::MutableArrayRef(buffer_).drop_front(held.size()));
  window_ = {buffer_.data(), held.size() + added};
  window_start_ = offset;
  return window_.take_front(size);
}

bool Input::reaches(uint64_t size) { return size_ ? size <= *size_ : size == 0 || !at(size - 1, 1).empty(); }

Input Input::slice(uint64_t offset, uint64_t size) {
  offset = std::min(offset, size_.value_or(kMaxOffset));
  size = std::min(size, size_.value_or(kMaxOffset) - offset);
  if (!reader_) return of_bytes(window_.substr(offset, size));
  if (size_)
    return seekable([this, offset](uint64_t from, auto to) { return reader_(offset + from, to); }, size);
  return stream([this, offset, size](uint64_t from, auto to) -> llvm::Expected<size_t> {
    if (from >= size) return 0;
    const llvm::StringRef bytes = at(offset + from, std::min<uint64_t>(to.size(), size - from));
    if (!error_.empty()) return llvm::createStringError(error_);
    llvm::copy(bytes, to.begin());
    return bytes.size();
  });
}

Input Input::copy(uint64_t offset, size_t size) {
  constexpr size_t kStep = 256 << 10;
  Input result;
  result.buffer_.resize_for_overwrite(size);
  size_t done = 0;
  if (size_ && reader_) {
    done = read(offset, result.buffer_);
  } else {
    for (llvm::StringRef part; !(part = at(offset + done, std::min(kStep, size - done))).empty();
         done += part.size())
      llvm::copy(part, result.buffer_.begin() + done);
  }
  result.window_ = {result.buffer_.data(), done};
  result.size_ = done;
  result.error_ = error_;
  return result;
}

llvm::Error Input::cut_short(llvm::StringRef part) const {
  return error_.empty() ? failure("truncated: {0} runs past the end", part) : llvm::createStringError(error_);
}

}  // namespace kernfit::binary
