#pragma once

#include "check/sources.h"

namespace kernfit::check {

// Adds a unit for each host file with CUDA in its strings, and for each C++ file through which a PyTorch
// extension calls its kernels.
void add_cuda_hosts(Sources& sources, const builds::BuildQuery& query);

}  // namespace kernfit::check
