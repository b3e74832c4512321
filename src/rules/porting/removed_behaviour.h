#pragma once

// What toolkits stopped doing for code that names nothing removed.

#include "rules/context.h"

namespace kernfit::rules {

// CUDA 12 removed cudaDeviceSynchronize from device code.
Findings device_side_waits(const Context& context);

// A project's own copy of PyTorch's dispatch macros may be given `x.type()`, which repairs.tsv finds only in
// theirs.
Findings own_dispatch_on_type(const Context& context);

// CUDA 13 gives each instance of a kernel template internal linkage, so only the file that defines it can
// launch it.
Findings kernel_templates_of_other_files(const Context& context);

// ptxas no longer takes a 32-bit address of global memory in inline PTX.
Findings narrow_addresses(const Context& context);

// Thrust and the standard library include less of themselves than they did.
Findings missing_includes(const Context& context);

}  // namespace kernfit::rules
