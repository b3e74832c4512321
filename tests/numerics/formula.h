#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "numerics/expression.h"

namespace kernfit::numerics {

// An expression written as in C, and typed by C's rules. The names i, j, k and n are integers;
// b is a byte; h is unsigned; d is a double; `pi` is M_PI; int(...) converts; any other name is a
// float.
struct Formula {
  explicit Formula(llvm::StringRef text, std::vector<Input> known = {});

  std::vector<Input> inputs;
  Expr expr;
};

}  // namespace kernfit::numerics
