#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "analysis/body.h"
#include "numerics/expression.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// What the function shows about a value that an expression reads: its range, and whether it grows.
numerics::Input describe_input(const clang::Expr& core, const Body& body);

// Adds the limits that the conditions around `site` put on integers: `if (i < n)`, `if (i >= n) return;`.
// `sources` holds the expression of each input, or null.
void add_guards(const clang::Expr& site, llvm::ArrayRef<const clang::Expr*> sources,
                llvm::MutableArrayRef<numerics::Input> inputs, const Body& body);

// Whether evaluating it once more or once less changes nothing.
bool is_repeatable(const clang::Expr& expr, const frontend::Parsed& parsed);

}  // namespace kernfit::rules
