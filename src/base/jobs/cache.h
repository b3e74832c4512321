#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MemoryBuffer.h>

#include <memory>
#include <string>

namespace kernfit::base {

inline constexpr uint64_t kMaxCacheBytes = uint64_t{1} << 30;

// $XDG_CACHE_HOME/kernfit, or ~/.cache/kernfit.
std::string default_cache_directory();

// Bytes by key, on disk. An entry appears in one step and carries a checksum, so parallel runs and damaged
// files can only cause a miss. Keys are private to one build of kernfit. A cache that cannot be written
// stays empty, and says nothing.
class Cache {
 public:
  // With no directory, every look-up misses and nothing is stored.
  explicit Cache(std::string directory = "") : directory_(std::move(directory)) {}

  struct Entry {
    std::unique_ptr<llvm::MemoryBuffer> storage;  // stays readable even if the file is evicted
    llvm::StringRef bytes;

    explicit operator bool() const { return storage != nullptr; }
  };

  bool keeps() const { return !directory_.empty(); }
  Entry load(llvm::StringRef key) const;
  void store(llvm::StringRef key, llvm::StringRef bytes) const;

  // Removes the entries that have gone unused for longest, until the rest fit.
  void trim(uint64_t max_bytes = kMaxCacheBytes) const;

 private:
  std::string path_of(llvm::StringRef key) const;

  std::string directory_;
};

}  // namespace kernfit::base
