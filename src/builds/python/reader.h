#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::python {

// The CUDA extensions of a PyTorch setup.py, once for each TORCH_CUDA_ARCH_LIST that a script gives it.
Build read_setup(const Document& script, Reading& reading);

}  // namespace kernfit::builds::python
