#include "explain/scan/read.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>

#include <vector>

#include "base/error.h"

namespace kernfit::explain {
namespace {

namespace fs = llvm::sys::fs;

constexpr size_t kUnitsPerPiece = 64 << 10;

// Fills the buffer unless the input ends, so that only the last piece can hold half a UTF-16 unit.
llvm::Expected<size_t> read_piece(fs::file_t file, llvm::MutableArrayRef<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    llvm::Expected<size_t> count = fs::readNativeFile(file, buffer.drop_front(filled));
    if (!count) return count.takeError();
    if (*count == 0) break;
    filled += *count;
  }
  return filled;
}

// A surrogate pair that straddles two pieces is lost; no message holds one.
llvm::StringRef to_utf8(llvm::ArrayRef<llvm::UTF16> units, std::vector<llvm::UTF8>& storage) {
  storage.resize(units.size() * UNI_MAX_UTF8_BYTES_PER_CODE_POINT);
  const llvm::UTF16* from = units.begin();
  llvm::UTF8* to = storage.data();
  llvm::ConvertUTF16toUTF8(&from, units.end(), &to, to + storage.size(), llvm::lenientConversion);
  return {reinterpret_cast<const char*>(storage.data()), static_cast<size_t>(to - storage.data())};
}

llvm::Error read_pieces(fs::file_t file, llvm::function_ref<void(llvm::StringRef)> take) {
  std::vector<llvm::UTF16> units(kUnitsPerPiece);
  const llvm::MutableArrayRef bytes(reinterpret_cast<char*>(units.data()),
                                    units.size() * sizeof(llvm::UTF16));
  std::vector<llvm::UTF8> utf8;
  for (bool first = true, wide = false;; first = false) {
    llvm::Expected<size_t> count = read_piece(file, bytes);
    if (!count) return count.takeError();
    if (first) wide = units.front() == UNI_UTF16_BYTE_ORDER_MARK_NATIVE;
    take(wide ? to_utf8({units.data(), *count / sizeof(llvm::UTF16)}, utf8)
              : llvm::StringRef(bytes.data(), *count));
    if (*count < bytes.size()) return llvm::Error::success();
  }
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
