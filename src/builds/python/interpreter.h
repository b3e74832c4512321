#pragma once

#include "builds/python/library.h"

namespace kernfit::builds::python {

// What a setup script would do.
struct Evaluation {
  std::vector<Extension> extensions;
  Traced arch_list;  // TORCH_CUDA_ARCH_LIST at its end
  Budget budget;
};

// Evaluates a script without running it. `arch_list` is TORCH_CUDA_ARCH_LIST at its start, if not empty. For
// `unknown_switches`, see Library.
Evaluation evaluate(const Node& module, const Document& script, Reading& reading, const Traced& arch_list,
                    bool unknown_switches);

}  // namespace kernfit::builds::python
