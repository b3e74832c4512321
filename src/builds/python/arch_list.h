#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::python {

// The targets of a TORCH_CUDA_ARCH_LIST that is not empty, as torch.utils.cpp_extension reads it. `torch` is
// its release, if that is known.
BuildTargets read_arch_list(const Traced& list, std::optional<catalog::Version> torch);

}  // namespace kernfit::builds::python
