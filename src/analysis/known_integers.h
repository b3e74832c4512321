#pragma once

#include <map>
#include <optional>

#include "analysis/syntax.h"

namespace kernfit::analysis {

using Constants = std::map<const clang::VarDecl*, int64_t>;

// Folds conditions as nvcc's optimiser does, which knows more than the language's constant expressions.
struct KnownIntegers {
  const frontend::Parsed& parsed;
  const Constants& variables;
  bool inlines = true;  // a function that only returns a constant is that constant
  int depth = 0;        // of such calls

  // Of an integer or a null pointer, where it is known.
  std::optional<int64_t> value_of(const clang::Expr* expr) const;
};

}  // namespace kernfit::analysis
