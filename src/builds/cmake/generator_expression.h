#pragma once

#include "builds/cmake/model.h"

namespace kernfit::builds::cmake {

// Evaluates the $<...> in a property of `target`, for compiling CUDA with nvcc on Linux.
Traced evaluate_expressions(const Traced& text, const Target& target, const Model& model);

}  // namespace kernfit::builds::cmake
