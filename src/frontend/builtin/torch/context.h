// ATen/cuda/CUDAContext.h brings logging and cuBLAS along.
#pragma once

#include "cuda.h"

// From c10/util/Logging.h.
#define LOG(severity) ::std::cerr
#define LOG_IF(severity, condition) ::std::cerr
#define VLOG(level) ::std::cerr

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#endif
