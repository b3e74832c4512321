#pragma once

#include "frontend/parser/parsed.h"
#include "frontend/parser/tokens.h"

namespace kernfit::frontend {

// Turns each `kernel<<<configuration>>>(arguments)` in preprocessed tokens into
// `kernel(arguments), __kernfit_launch(configuration)`. Every token keeps its location. That lets Clang treat
// kernels as the plain functions that they are to nvcc's overload resolution. It also accepts the `<< <` and
// `>> >` that formatters leave.
void rewrite_launches(Tokens& tokens, clang::Preprocessor& preprocessor);

}  // namespace kernfit::frontend
