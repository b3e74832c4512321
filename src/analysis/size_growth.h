// How a size of a launch grows with numbers that are known only at run time.
//
// The inputs are the outermost caller's parameters, members, elements and getters such as `x.size(0)`. The
// size is evaluated with one trial number for all of them, so that `min(n, 65535)` stays small and `(n + 15)
// / 16` passes its limit late. Anything else that is unknown, such as a variable that an `if` may have
// clamped, is taken to be 1 and then 1024, and the size has to pass its limit with both.
#pragma once

#include "analysis/launches.h"

namespace kernfit::analysis {

struct SizeGrowth {
  std::vector<const clang::Expr*> inputs;
  int64_t most = 0;                  // the largest trial number that gave a size within the limit
  std::optional<int64_t> levels_at;  // if it never passes the limit, what it is for large inputs
};

// Of the product of `factors`. Nothing if it cannot be evaluated, or has no input that the branches and
// assertions on the way leave free.
std::optional<SizeGrowth> growth_of(const Launch& launch, llvm::ArrayRef<Operand> factors, int64_t limit,
                                    const UnitIndex& unit);

}  // namespace kernfit::analysis
