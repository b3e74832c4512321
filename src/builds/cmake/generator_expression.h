#pragma once

#include "builds/cmake/model.h"

namespace kernfit::builds::cmake {

// Evaluates the $<...> in a property of `target`, for compiling `language` on Linux with nvcc and GCC.
Traced evaluate_expressions(const Traced& text, const Target& target, const Model& model,
                            llvm::StringRef language = "CUDA");

}  // namespace kernfit::builds::cmake
