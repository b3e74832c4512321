#pragma once

#include <cuda_fp16.h>

__KERNFIT_NARROW_FLOAT(__nv_bfloat16, __nv_bfloat162, bfloat16, bfloat162)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
