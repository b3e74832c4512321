// What a value is in each thread of a block.
//
// A value is an unknown part plus a known number for each thread. `blockIdx.x * 256 + threadIdx.x` is an
// unknown multiple of 256 that the whole block shares, plus 0, 1, 2 and so on. That is enough to tell that
// its remainder by 32 is the lane, that `s[i + 1]` is the neighbour's `s[i]`, and that `i < n` may split a
// warp.
#pragma once

#include <clang/AST/OperationKinds.h>

#include <bitset>
#include <memory>
#include <optional>
#include <vector>

#include "catalog/limits.h"

namespace clang {
class VarDecl;
}

namespace kernfit::analysis {

using catalog::kWarpSize;

// The smallest groups between which something may differ.
enum class Varies : uint8_t { by_block, by_warp, by_lane };

// Among the threads that are followed, which come in whole warps.
using Threads = std::bitset<1024>;

uint32_t lanes_of(const Threads& threads, size_t warp);

// How a set of threads cuts through `among`.
Varies cut(const Threads& threads, const Threads& among, size_t count);

// In a comparison with an unknown bound, each thread's known part.
struct Slope {
  std::shared_ptr<const std::vector<int64_t>> numbers;
  bool rises = false;  // a larger number makes the condition hold sooner
};

struct Condition {
  Threads may_hold;
  Threads may_fail;
  Varies doubt = Varies::by_block;  // among the threads for which it may do either
  // It compares the thread's index with an unknown bound, which for some bound splits the threads so.
  Varies bound = Varies::by_block;
  std::vector<Slope> slopes;  // of such bounds

  bool is_certain(const Threads& among) const { return (may_hold & may_fail & among).none(); }
};

struct Unknown {
  // Stands in for the number, so that sums and multiples of unknowns can be compared. 0 if there is none.
  uint64_t id = 0;
  Varies varies = Varies::by_block;
  int zero_bits = 64;  // the lowest so many
  // It comes from each lane's own data alone, so that nothing in the code ties it to the lane.
  bool is_data = false;
};

struct ThreadValue {
  int64_t constant = 0;                                 // the known part, where all threads share it
  std::shared_ptr<const std::vector<int64_t>> numbers;  // or else that of each
  Unknown unknown;
  std::shared_ptr<const Condition> condition;  // what is known of an unknown Boolean
  // An address counts bytes from the start of one of these, if it has one.
  const clang::VarDecl* shared = nullptr;
  const void* local = nullptr;
  bool is_part = false;  // of the local

  int64_t at(size_t thread) const { return numbers ? (*numbers)[thread] : constant; }
  bool is_known() const { return !unknown.id && !shared && !local; }
  std::optional<int64_t> as_constant() const {
    return is_known() && !numbers ? std::optional(constant) : std::nullopt;
  }
  bool same_as(const ThreadValue& other) const;
};

// Computes with the values of `count` threads. Only those in `active` count towards how a result varies.
class ThreadArithmetic {
 public:
  ThreadArithmetic(size_t count, const Threads& active) : count_(count), active_(active) {}

  ThreadValue unknown(Varies varies, int zero_bits = 0);
  ThreadValue each(llvm::function_ref<int64_t(size_t thread)> number) const;

  Varies varies(const ThreadValue& value) const;
  Varies varies(const Condition& condition) const;

  ThreadValue apply(clang::BinaryOperatorKind operation, const ThreadValue& left, const ThreadValue& right);
  // Wraps a known value to an integer type.
  ThreadValue wrapped(const ThreadValue& value, unsigned bits, bool is_signed) const;

  Condition truth(const ThreadValue& value) const;
  Condition both(const Condition& left, const Condition& right) const;
  static Condition negated(Condition condition);
  ThreadValue boolean(const Condition& condition);

  // A value that may be either, where the choice varies as `choice`.
  ThreadValue either(const ThreadValue& first, const ThreadValue& second, Varies choice);
  // The same, where it is known which threads may have each.
  ThreadValue merged(const ThreadValue& first, const Threads& in_first, const ThreadValue& second,
                     const Threads& in_second, Varies choice);

 private:
  Varies known_part_varies(const ThreadValue& value) const;
  int known_part_zero_bits(const ThreadValue& value) const;
  ThreadValue combine(clang::BinaryOperatorKind operation, const ThreadValue& left,
                      const ThreadValue& right) const;
  ThreadValue compare(clang::BinaryOperatorKind operation, const ThreadValue& left, const ThreadValue& right);
  std::optional<ThreadValue> by_constant(clang::BinaryOperatorKind operation, const ThreadValue& value,
                                         int64_t constant) const;

  size_t count_;
  const Threads& active_;
  uint64_t unknowns_ = 0;
};

}  // namespace kernfit::analysis
