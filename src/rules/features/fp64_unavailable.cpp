#include "rules/opencl/opencl.h"

namespace kernfit::rules {

Checks fp64_unavailable() { return {.opencl_build = check_opencl_fp64}; }

}  // namespace kernfit::rules
