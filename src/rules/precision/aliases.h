// Which places in memory may be the same, and which functions a call may run. Two pointer parameters are
// taken to point to different arrays.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The variable in `a[i].x` or `*(p + 1)`, if there is one.
const clang::VarDecl* base_of(const clang::Expr& place);

// The variables that lead to the same memory as `base`, itself included: the pointers and references that the
// function derives from it or from what it was derived from, as in `float* row = a + i * n`.
using Aliases = llvm::SmallSetVector<const clang::VarDecl*, 2>;
const Aliases& aliases_of(const clang::VarDecl& base, const Body& body);

// The calls that exchange two values.
std::vector<const clang::CallExpr*> swaps_in(const Body& body);

// Whether two arguments of calls in one function may point into the same array, given its `swaps`.
bool may_share_array(const clang::Expr& first, const clang::Expr& second,
                     llvm::ArrayRef<const clang::CallExpr*> swaps, const Body& body);

// The index in `a[3]`, if the place is an element of a variable, and the index is known.
std::optional<double> constant_index(const clang::Expr& place, const Body& body);

// Whether `read` is certainly not the element `stored`. `later` says that it is read in a later iteration.
bool is_another_element(const clang::Expr& stored, const clang::Expr& read, bool later, const Body& body);

// Whether a virtual call, or one through a pointer, may run `function`.
bool may_call_indirectly(const clang::CallExpr& call, const clang::FunctionDecl& function);
bool is_indirect(const clang::CallExpr& call);

}  // namespace kernfit::rules
