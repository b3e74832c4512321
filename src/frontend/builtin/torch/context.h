// ATen/cuda/CUDAContext.h brings cuBLAS along.
#pragma once

#include "cuda.h"

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#endif
