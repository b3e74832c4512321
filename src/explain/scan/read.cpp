#include "explain/scan/read.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>

#include <vector>

#include "base/error.h"
#include "binary/archive.h"
#include "binary/format.h"

namespace kernfit::explain {
namespace {

namespace fs = llvm::sys::fs;
using binary::Input;
using Take = llvm::function_ref<void(llvm::StringRef)>;

constexpr size_t kPieceBytes = 128 << 10;

// For an input that may be a pipe. It is read in order, so `offset` says nothing new.
Input stream_of(fs::file_t file) {
  return Input::stream(
      [file](uint64_t /*offset*/, llvm::MutableArrayRef<char> buffer) -> llvm::Expected<size_t> {
        size_t filled = 0;
        while (filled < buffer.size()) {
          llvm::Expected<size_t> count = fs::readNativeFile(file, buffer.drop_front(filled));
          if (!count) return count.takeError();
          if (*count == 0) break;
          filled += *count;
        }
        return filled;
      });
}

// A surrogate pair that straddles two pieces is lost; no message holds one.
llvm::StringRef to_utf8(llvm::ArrayRef<llvm::UTF16> units, std::vector<llvm::UTF8>& storage) {
  storage.resize(units.size() * UNI_MAX_UTF8_BYTES_PER_CODE_POINT);
  const llvm::UTF16* from = units.begin();
  llvm::UTF8* to = storage.data();
  llvm::ConvertUTF16toUTF8(&from, units.end(), &to, to + storage.size(), llvm::lenientConversion);
  return {reinterpret_cast<const char*>(storage.data()), static_cast<size_t>(to - storage.data())};
}

llvm::Error read_text(Input& input, Take take) {
  const bool is_utf16 = input.at(0, 2) == "\xFF\xFE";
  std::vector<llvm::UTF8> utf8;
  std::vector<llvm::UTF16> units;
  uint64_t offset = 0;
  for (llvm::StringRef piece; !(piece = input.at(offset, kPieceBytes)).empty(); offset += piece.size()) {
    if (is_utf16) {
      units.resize(piece.size() / sizeof(llvm::UTF16));
      std::copy_n(piece.begin(), units.size() * sizeof(llvm::UTF16), reinterpret_cast<char*>(units.data()));
    }
    take(is_utf16 ? to_utf8(units, utf8) : piece);
  }
  return input.error().empty() ? llvm::Error::success() : input.cut_short("");
}

// The files of an archive, such as the steps of a CI job, are one log, in their order.
llvm::Error read_any(Input& input, binary::UnpackBudget& budget, int depth, Take take) {
  if (binary::identify(input) != binary::Format::archive) return read_text(input, take);
  if (depth == binary::kMaxArchiveDepth) return failure("archives nest deeper than the limit of {0}", depth);
  std::string problem;
  llvm::Error error = binary::read_archive(input, budget, [&](llvm::StringRef name, Input& member) {
    if (problem.empty()) problem = toString(read_any(member, budget, depth + 1, take));
    if (!name.empty()) take("\n");
  });
  if (problem.empty()) return error;
  llvm::consumeError(std::move(error));
  return llvm::createStringError(problem);
}

llvm::Error read_pieces(fs::file_t file, Take take) {
  constexpr uint64_t kMaxUnpackedBytes = uint64_t{16} << 30;
  binary::UnpackBudget budget(kMaxUnpackedBytes);
  Input input = stream_of(file);
  return read_any(input, budget, 0, take);
}

llvm::Error open_and_read(llvm::StringRef path, llvm::function_ref<void(llvm::StringRef)> take) {
  if (path == "-") return read_pieces(fs::getStdinHandle(), take);
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file) return file.takeError();
  const llvm::scope_exit close([&] { (void)fs::closeFile(*file); });
  return read_pieces(*file, take);
}

}  // namespace

llvm::Error read_log(llvm::StringRef path, llvm::function_ref<void(llvm::StringRef)> take) {
  llvm::Error error = open_and_read(path, take);
  if (!error) return error;
  return failure("cannot read {0}: {1}", path == "-" ? "standard input" : path,
                 llvm::toString(std::move(error)));
}

}  // namespace kernfit::explain
