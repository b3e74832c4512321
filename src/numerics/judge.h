#pragma once

#include "numerics/error_bound.h"

namespace kernfit::numerics {

// What happens to the value of `expr`, stored as a float, if its double steps become float. Deterministic.
Verdict judge(const Expr& expr, llvm::ArrayRef<Input> inputs, const Arithmetic& arithmetic,
              Demand demand = Demand::bounded);

// An input at which the result of `expr` visibly changes, if one is found.
std::optional<Witness> witness_for(const Expr& expr, llvm::ArrayRef<Input> inputs,
                                   const Arithmetic& arithmetic);

}  // namespace kernfit::numerics
