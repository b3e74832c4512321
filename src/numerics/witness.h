// Searches for inputs at which narrowing visibly changes a result. Sampling can speak against a fix, and
// never for one. The same problem always gives the same witness.
#pragma once

#include "numerics/error_bound.h"

namespace kernfit::numerics {

// An input in `box` that shows why a proof failed at the step `culprit`, with as few digits as will do.
std::optional<Witness> find_witness(const Problem& problem, llvm::ArrayRef<Range> box, Hazard hazard,
                                    unsigned culprit);

// An input that shows that `conditions` are not to be assumed, because ordinary data breaks them. The terms
// of `x * 0.1 - y` cancel only by coincidence, but those of `sqrt(1.0 + x) - 1.0` do for every small x.
std::optional<Witness> find_ordinary_failure(const Problem& problem, llvm::ArrayRef<Range> box,
                                             const std::set<Condition>& conditions);

}  // namespace kernfit::numerics
