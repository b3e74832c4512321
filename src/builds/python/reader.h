#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::python {

// The CUDA extensions of a setup.py, or of a module that calls `load` or `load_inline`, once for each
// TORCH_CUDA_ARCH_LIST that a script gives it.
Build read_setup(const Document& script, Reading& reading);

}  // namespace kernfit::builds::python
