#pragma once

#include "rules/context.h"

namespace kernfit::rules {

// nvcc ends each file with code for its kernels, which names types as `cuda::std::plus<int>`, with no leading
// `::`. Since CUDA 13 Thrust's kernels take such types. After `using namespace thrust;`, or that of any other
// namespace with a `cuda` of its own, the host compiler finds that name ambiguous.
Findings ambiguous_cuda_namespace(const Context& context);

}  // namespace kernfit::rules
