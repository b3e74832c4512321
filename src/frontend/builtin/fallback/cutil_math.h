// Arithmetic on the vector types; see cutil.h.
#pragma once

typedef unsigned int uint;
typedef unsigned short ushort;

#define KERNFIT_OPERATOR(V, T, op)                  \
  __host__ __device__ V operator op(V, V);          \
  __host__ __device__ V operator op(V, T);          \
  __host__ __device__ V operator op(T, V);          \
  __host__ __device__ void operator op## = (V&, V); \
  __host__ __device__ void operator op## = (V&, T);
#define KERNFIT_VECTOR(V, T)                                                                \
  KERNFIT_OPERATOR(V, T, +)                                                                 \
  KERNFIT_OPERATOR(V, T, -)                                                                 \
  KERNFIT_OPERATOR(V, T, *)                                                                 \
  KERNFIT_OPERATOR(V, T, /)                                                                 \
  __host__ __device__ V operator-(V), clamp(V, T, T), clamp(V, V, V), min(V, V), max(V, V); \
  __host__ __device__ T dot(V, V);                                                          \
  template <class From>                                                                     \
  __host__ __device__ V make_##V(From);
#define KERNFIT_VECTORS(T)                       \
  KERNFIT_VECTOR(T##2, T)                        \
  KERNFIT_VECTOR(T##3, T)                        \
  KERNFIT_VECTOR(T##4, T)                        \
  __host__ __device__ T clamp(T, T, T);          \
  __host__ __device__ T##3 make_##T##3(T##2, T); \
  __host__ __device__ T##4 make_##T##4(T##3, T);
#define KERNFIT_GEOMETRY(V)                                                                         \
  __host__ __device__ V lerp(V, V, float), normalize(V), floorf(V), fracf(V), fabs(V), fmodf(V, V), \
      fminf(V, V), fmaxf(V, V), reflect(V, V), smoothstep(V, V, V);                                 \
  __host__ __device__ float length(V);
KERNFIT_VECTORS(float)
KERNFIT_VECTORS(int)
KERNFIT_VECTORS(uint)
KERNFIT_GEOMETRY(float2)
KERNFIT_GEOMETRY(float3)
KERNFIT_GEOMETRY(float4)
__host__ __device__ float3 cross(float3, float3);
__host__ __device__ float lerp(float, float, float), fracf(float), smoothstep(float, float, float);
