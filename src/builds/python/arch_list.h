#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::python {

// The targets of a TORCH_CUDA_ARCH_LIST that is not empty, as torch.utils.cpp_extension reads it. `torch` is
// its release, if that is known.
BuildTargets read_arch_list(const Traced& list, std::optional<catalog::Version> torch);

// PyTorch refuses a list in which two separators meet, or one stands at either end.
std::optional<report::Finding> find_empty_item(const Traced& list);

}  // namespace kernfit::builds::python
