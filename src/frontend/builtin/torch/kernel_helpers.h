// What PyTorch's own kernels use, and some extensions borrow.
#pragma once

#include "cuda.h"

#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                                \
  int64_t _i_n_d_e_x = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;    \
  for (Index i = _i_n_d_e_x; _i_n_d_e_x < (n); _i_n_d_e_x += blockDim.x * gridDim.x, i = _i_n_d_e_x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

namespace at::cuda::detail {
constexpr int CUDA_NUM_THREADS = 1024;
int GET_BLOCKS(int64_t count, int64_t threads = CUDA_NUM_THREADS);
}  // namespace at::cuda::detail

namespace at::native::memory {
template <class T, int kSize> struct alignas(sizeof(T) * kSize) aligned_vector { T val[kSize]; };
}

#define __KERNFIT_COMPAT(T)                                                                                   \
  C10_HOST_DEVICE T abs(T), ceil(T), exp(T), floor(T), log(T), log1p(T), normcdf(T), rsqrt(T), sqrt(T), tan(T), \
      tanh(T), copysign(T, T), max(T, T), min(T, T), pow(T, T);                                               \
  C10_HOST_DEVICE void sincos(T, T*, T*);
namespace c10::cuda::compat { __KERNFIT_COMPAT(float) __KERNFIT_COMPAT(double) }
