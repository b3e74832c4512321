// C++ that Clang reads as it was meant, and nvcc refuses: a missing `typename` or `template`, narrowing, and
// a few features of later standards.
#pragma once

#include "frontend/passes/restrictions.h"

namespace clang {
class CallExpr;
class CXXStdInitializerListExpr;
}  // namespace clang

namespace kernfit::frontend {

bool is_clang_extension(const Problem& problem);

// Those of `facts.extensions` that are errors, among the places that nvcc reads in this pass.
void refuse_clang_extensions(const Restrictions& restrictions,
                             llvm::function_ref<bool(clang::SourceLocation)> is_read);

// An item of a std::initializer_list that its type may not hold, as in `std::vector<int>{v.size()}`. nvcc
// refuses that, though it only warns in other braces.
struct Narrowing {
  clang::SourceLocation at;
  std::string message;
};
std::optional<Narrowing> narrowing_in(const clang::CXXStdInitializerListExpr& list, const Parsed& parsed);

// Whether parser/template_keywords.h has mended this call, and nvcc cannot do without. It takes `x.f<1>(2)`
// for two comparisons until it instantiates it, which fails for `x.f<int>(2)` and for `x.f<1>()`.
bool lacks_template_keyword(const clang::CallExpr& call);

}  // namespace kernfit::frontend
