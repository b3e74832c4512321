// C++ that Clang reads as it was meant, and nvcc refuses: a missing `typename` or `template`, and a few
// features of later standards. Only nvcc's host pass minds the keywords. Its device pass reads a template
// when it instantiates it, and by then knows what each name is.
#pragma once

#include "frontend/passes/restrictions.h"

namespace clang {
class CallExpr;
}

namespace kernfit::frontend {

bool is_clang_extension(const Problem& problem);

// Those of `facts.extensions` that are errors, for a parse that reads what the host pass does.
void refuse_clang_extensions(const Restrictions& restrictions);

// Whether parser/template_keywords.h has mended this call, and nvcc cannot do without. It takes `x.f<1>(2)`
// for two comparisons until it instantiates it, which fails for `x.f<int>(2)` and for `x.f<1>()`.
bool lacks_template_keyword(const clang::CallExpr& call);

}  // namespace kernfit::frontend
