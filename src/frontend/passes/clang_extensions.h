// C++ that Clang reads as it was meant, and nvcc refuses: a missing `typename` or `template`, and a few
// features of later standards.
#pragma once

#include "frontend/passes/restrictions.h"

namespace clang {
class CallExpr;
}

namespace kernfit::frontend {

bool is_clang_extension(const Problem& problem);

// Those of `facts.extensions` that are errors, among the places that nvcc reads in this pass.
void refuse_clang_extensions(const Restrictions& restrictions,
                             llvm::function_ref<bool(clang::SourceLocation)> is_read);

// Whether parser/template_keywords.h has mended this call, and nvcc cannot do without. It takes `x.f<1>(2)`
// for two comparisons until it instantiates it, which fails for `x.f<int>(2)` and for `x.f<1>()`.
bool lacks_template_keyword(const clang::CallExpr& call);

}  // namespace kernfit::frontend
