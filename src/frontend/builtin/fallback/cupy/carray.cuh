// What CuPy declares for its element-wise and reduction kernels.
#pragma once

#include <cupy/complex.cuh>
#include <stddef.h>
#include <stdint.h>

struct float16 {
  unsigned short bits;
  __device__ float16();
  __device__ float16(float);
  __device__ explicit float16(double);
  __device__ explicit float16(int);
  __device__ operator float() const;
  __device__ float16 &operator+=(float), &operator-=(float), &operator*=(float), &operator/=(float);
};

template <class T, int kDimensions = 1, bool kContiguous = false, bool kSmall = false>
struct CArray {
  static const int ndim = kDimensions;
  __device__ ptrdiff_t size() const;
  __device__ const ptrdiff_t *shape() const, *strides() const;
  __device__ T& operator[](ptrdiff_t) const;
  template <class Index>
  __device__ T& operator[](const Index*) const;
};

template <int kDimensions>
struct CIndexer {
  static const int ndim = kDimensions;
  __device__ ptrdiff_t size() const;
  __device__ void set(ptrdiff_t);
  __device__ const ptrdiff_t* get() const;
};

#define CUPY_FOR(i, n) \
  for (ptrdiff_t i = ptrdiff_t(blockIdx.x) * blockDim.x + threadIdx.x; i < (n); i += ptrdiff_t(blockDim.x) * gridDim.x)
