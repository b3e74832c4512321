// What nvcc defines before it reads a file, for a Clang that treats the file as host C++.
#pragma once
#pragma clang system_header

#undef __CUDA__
#define __NVCC__ 1
#define __CUDACC__ 1
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_API_VER_MAJOR__ __CUDACC_VER_MAJOR__
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __NV_NO_HOST_COMPILER_CHECK 1
#define CUDA_DOUBLE_MATH_FUNCTIONS 1
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
#endif

#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

// __device__, __global__, __shared__ and the rest become annotations that rules can read and Clang ignores.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/host_defines.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#undef __location__
#undef __launch_bounds__
#undef __cluster_dims__
#undef __device_builtin__
#undef __cudart_builtin__
#define __location__(place) __attribute__((annotate(#place)))
#define __launch_bounds__(...) __attribute__((annotate("launch_bounds", __VA_ARGS__)))
#define __cluster_dims__(...) __location__(cluster_dims)
#define __device_builtin__
#define __cudart_builtin__

// Members that later toolkits removed get back into their structs behind one that stayed.
#if __CUDACC_VER_MAJOR__ >= 13 || defined(__KERNFIT_BUILTIN_TOOLKIT)
#define totalConstMem                                                                                       \
  totalConstMem;                                                                                            \
  int clockRate, memoryClockRate, computeMode, deviceOverlap, kernelExecTimeoutEnabled, maxTexture1DLinear, \
      singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch
#endif
#define hostPointer               \
  hostPointer;                    \
  enum cudaMemoryType memoryType; \
  int isManaged
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <driver_types.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#undef totalConstMem
#undef hostPointer

#include <cuda_runtime.h>

// With these always on, files whose flags differ share one prelude. They come late, as the first would make
// cuda_runtime.h include <functional>.
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1

#include "atomic_builtins.h"

// A launch's <<<configuration>>> becomes a call of this.
__host__ __device__ void __kernfit_launch(dim3 grid, dim3 block = dim3(), size_t shared_bytes = 0,
                                          cudaStream_t stream = 0);
