// ATen/cuda/Atomic.cuh.
#pragma once

#include "scalars.h"

#define __KERNFIT_ATOMIC(Result, T)                                                           \
  C10_DEVICE Result gpuAtomicAdd(T*, T), gpuAtomicMul(T*, T), gpuAtomicMax(T*, T), gpuAtomicMin(T*, T); \
  C10_DEVICE void gpuAtomicAddNoReturn(T*, T);
// For the types that CUDA's own atomicAdd lacks.
#define __KERNFIT_ADDED_ATOMIC(Result, T) __KERNFIT_ATOMIC(Result, T) C10_DEVICE Result atomicAdd(T*, T);

__KERNFIT_ATOMIC(float, float) __KERNFIT_ATOMIC(double, double) __KERNFIT_ATOMIC(int32_t, int32_t)
__KERNFIT_ADDED_ATOMIC(at::Half, at::Half) __KERNFIT_ADDED_ATOMIC(at::BFloat16, at::BFloat16)
__KERNFIT_ADDED_ATOMIC(void, bool) __KERNFIT_ADDED_ATOMIC(void, uint8_t) __KERNFIT_ADDED_ATOMIC(void, int8_t)
__KERNFIT_ADDED_ATOMIC(void, int16_t) __KERNFIT_ADDED_ATOMIC(void, int64_t)
template <class T> C10_DEVICE void gpuAtomicAdd(c10::complex<T>*, c10::complex<T>);
template <class T> C10_DEVICE void gpuAtomicAddNoReturn(c10::complex<T>*, c10::complex<T>);

namespace at::native {
template <class T, class Index> C10_DEVICE void fastAtomicAdd(T* tensor, Index index, Index count, T value, bool fast);
}
