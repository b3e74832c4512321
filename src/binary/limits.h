#pragma once

// What keeps time and memory bounded on any input. docs/inspect.md states the same numbers.

#include <llvm/Support/Error.h>

#include <cstdint>

#include "base/error.h"

namespace kernfit::binary {

inline constexpr uint64_t kMiB = 1 << 20;

inline constexpr int kMaxArchiveDepth = 8;
// Of one image that is compressed, or that lies in a compressed archive.
inline constexpr uint64_t kMaxStoredImageBytes = 24 * kMiB;
// Of a symbol table, a line table or one function's code.
inline constexpr uint64_t kMaxSectionBytes = 12 * kMiB;
inline constexpr size_t kMaxSections = 200'000;
inline constexpr size_t kMaxImagesPerContainer = 1024;
inline constexpr size_t kMaxImagesPerBinary = 100'000;
// Of the names and counts kept for one binary.
inline constexpr uint64_t kMaxKernelBytes = 48 * kMiB;
inline constexpr size_t kMaxNameBytes = 16 << 10;

// The failure to read an image that is too large, and may well be valid. The image still counts for a
// verdict.
struct OverLimit : llvm::ErrorInfo<OverLimit, llvm::StringError> {
  explicit OverLimit(const std::string& message) : ErrorInfo(message, llvm::inconvertibleErrorCode()) {}
  static inline char ID = 0;
};

// How many more bytes one file on disk may be unpacked to, over all of its archives and images.
class UnpackBudget {
 public:
  explicit UnpackBudget(uint64_t bytes) : limit_(bytes), left_(bytes) {}
  static UnpackBudget for_file(uint64_t size) { return UnpackBudget(1024 * kMiB + 200 * size); }

  // Spends nothing if there is too little left.
  llvm::Error spend(uint64_t bytes) {
    if (bytes > left_) return failure("expands past the limit of {0} MiB for this file", limit_ / kMiB);
    left_ -= bytes;
    return llvm::Error::success();
  }

 private:
  uint64_t limit_;
  uint64_t left_;
};

}  // namespace kernfit::binary
