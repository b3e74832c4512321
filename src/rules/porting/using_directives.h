#pragma once

#include "rules/context.h"

namespace kernfit::rules {

// nvcc ends each file with code for its kernels, which writes `cub::` and `cuda::` with no `::` before them.
// Thrust has namespaces of both names, so after `using namespace thrust;` the host compiler finds them
// ambiguous. The directive of another namespace with a `cuda` of its own fails only where a kernel takes a
// type of cuda::std.
Findings ambiguous_cuda_namespace(const Context& context);

}  // namespace kernfit::rules
