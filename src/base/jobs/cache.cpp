#include "base/jobs/cache.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/jobs/serial.h"

// The linker places these around the note that holds the program's build ID (see build_id.ld).
extern "C" const char kernfit_build_id[], kernfit_build_id_end[];

namespace kernfit::base {
namespace fs = llvm::sys::fs;
namespace {

std::string checksum(llvm::StringRef bytes) { return to_bytes(base::content_hash(bytes)); }

}  // namespace

std::string default_cache_directory() { return user_directory("XDG_CACHE_HOME", ".cache"); }

std::string Cache::path_of(llvm::StringRef key) const {
  const std::string whole = std::string(kernfit_build_id, kernfit_build_id_end) + key.str();
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(whole));
  return formatted("{0}/{1:x-16}{2:x-16}", directory_, hash.high64, hash.low64);
}

Cache::Entry Cache::load(llvm::StringRef key) const {
  if (directory_.empty()) return {};
  const std::string path = path_of(key);
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) return {};
  const llvm::StringRef whole = (*file)->getBuffer();
  const llvm::StringRef bytes = whole.drop_back(std::min(whole.size(), sizeof(uint64_t)));
  if (whole.drop_front(bytes.size()) != checksum(bytes)) return {};
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return {std::move(*file), bytes};
}

void Cache::store(llvm::StringRef key, llvm::StringRef bytes) const {
  if (directory_.empty() || fs::create_directories(directory_, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  llvm::consumeError(llvm::writeToOutput(path_of(key), [&](llvm::raw_ostream& out) {
    out << bytes << checksum(bytes);
    // A full disk must end in a miss; a stream that is destroyed with an error ends the process.
    auto& file = static_cast<llvm::raw_fd_ostream&>(out);
    file.flush();
    const std::error_code error = file.error();
    file.clear_error();
    return llvm::errorCodeToError(error);
  }));
}

void Cache::trim(uint64_t max_bytes) const {
  struct File {
    llvm::sys::TimePoint<> used;
    uint64_t size;
    std::string path;
  };
  constexpr uint64_t kBlock = 4096;
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(directory_, error), end; !error && entry != end; entry.increment(error))
    if (const auto status = entry->status())
      files.push_back(
          {status->getLastModificationTime(), llvm::alignTo(status->getSize(), kBlock), entry->path()});
  std::ranges::sort(files, std::greater(), &File::used);
  uint64_t kept = 0;
  for (const File& file : files) {
    kept += file.size;
    if (kept > max_bytes) static_cast<void>(fs::remove(file.path));
  }
}

}  // namespace kernfit::base
