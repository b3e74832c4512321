#pragma once

// What keeps the reading of any build file short. docs/builds.md states the same numbers.

#include <llvm/ADT/StringRef.h>

#include <cstdint>

namespace kernfit::builds {

// How deep includes, calls, blocks and expressions may nest.
inline constexpr int kMaxNesting = 200;

// Bounds the time that one build can take to read, whatever its loops do.
class Budget {
 public:
  // Charges one step that handled so many bytes. False once the budget is spent.
  bool spend(size_t bytes) { return (left_ -= kStep + static_cast<int64_t>(bytes)) > 0; }
  // Likewise for bytes that are only copied, and not kept.
  bool spend_on_copy(size_t bytes) { return spend(bytes / 8); }
  void exhaust() { left_ = 0; }
  bool spent() const { return left_ <= 0; }

 private:
  static constexpr int64_t kStep = 100;
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  int64_t left_ = 10'000 * kStep;  // a fuzzer writes endless loops all the time
#else
  int64_t left_ = 2'000'000 * kStep;
#endif
};

inline constexpr llvm::StringLiteral kOverBudget = "the build takes over two million steps to evaluate";

// Counts one level of nesting while it lives.
class Nested {
 public:
  explicit Nested(int& depth) : depth_(++depth) {}
  ~Nested() { --depth_; }
  Nested(const Nested&) = delete;
  Nested& operator=(const Nested&) = delete;

  bool too_deep() const { return depth_ > kMaxNesting; }

 private:
  int& depth_;
};

}  // namespace kernfit::builds
