// This folder stands in for a CUDA toolkit where none is installed. It declares what ordinary kernels and
// their launch code use, as the CUDA programming guide and API references describe it.
#pragma once

// These headers lack all that any toolkit has removed, whichever version they stand for.
#define __KERNFIT_BUILTIN_TOOLKIT

#define __host__ __location__(host)
#define __device__ __location__(device)
#define __global__ __location__(global)
#define __shared__ __location__(shared)
#define __constant__ __location__(constant)
#define __managed__ __location__(managed)
#define __grid_constant__ __location__(grid_constant)
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __maxnreg__(count)
#define CUDARTAPI
#define CUDART_CB
