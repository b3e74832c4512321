#pragma once

#include <vector_types.h>

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;

void __syncthreads(), __syncwarp(unsigned mask = ~0U), __threadfence(), __threadfence_block(),
    __threadfence_system(), __trap(), __brkpt(), __nanosleep(unsigned);
int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int), __all_sync(unsigned, int),
    __any_sync(unsigned, int);
unsigned __ballot_sync(unsigned, int), __activemask(), __isGlobal(const void*), __isShared(const void*);
long long clock64();
__SIZE_TYPE__ __cvta_generic_to_shared(const void*), __cvta_generic_to_global(const void*);

int __clz(int), __clzll(long long), __ffs(int), __ffsll(long long), __popc(unsigned),
    __popcll(unsigned long long), __mul24(int, int), __mulhi(int, int), __hadd(int, int), __rhadd(int, int),
    __dp4a(int, int, int), __dp4a(char4, char4, int), __dp2a_lo(int, int, int), __dp2a_hi(int, int, int);
unsigned __brev(unsigned), __umul24(unsigned, unsigned), __umulhi(unsigned, unsigned),
    __sad(int, int, unsigned), __usad(unsigned, unsigned, unsigned),
    __byte_perm(unsigned, unsigned, unsigned), __funnelshift_l(unsigned, unsigned, unsigned),
    __funnelshift_r(unsigned, unsigned, unsigned), __dp4a(unsigned, unsigned, unsigned);
long long __mul64hi(long long, long long);
unsigned long long __brevll(unsigned long long), __umul64hi(unsigned long long, unsigned long long);

template <class T>
struct __kernfit_same {
  using type = T;
};
#define __KERNFIT_SAME typename __kernfit_same<T>::type
#define __KERNFIT_GENERIC(name, ...) \
  template <class T>                 \
  T name(__VA_ARGS__);

__KERNFIT_GENERIC(__shfl_sync, unsigned, T, int, int = 32)
__KERNFIT_GENERIC(__shfl_up_sync, unsigned, T, unsigned, int = 32)
__KERNFIT_GENERIC(__shfl_down_sync, unsigned, T, unsigned, int = 32)
__KERNFIT_GENERIC(__shfl_xor_sync, unsigned, T, int, int = 32)
__KERNFIT_GENERIC(__reduce_add_sync, unsigned, T)
__KERNFIT_GENERIC(__reduce_min_sync, unsigned, T)
__KERNFIT_GENERIC(__reduce_max_sync, unsigned, T)
__KERNFIT_GENERIC(__ldg, const T*)
__KERNFIT_GENERIC(__ldca, const T*)
__KERNFIT_GENERIC(__ldcg, const T*)
__KERNFIT_GENERIC(__ldcs, const T*)
__KERNFIT_GENERIC(tex1Dfetch, unsigned long long, int)
__KERNFIT_GENERIC(tex1D, unsigned long long, float)
__KERNFIT_GENERIC(tex2D, unsigned long long, float, float)
__KERNFIT_GENERIC(tex3D, unsigned long long, float, float, float)
__KERNFIT_GENERIC(tex1DLayered, unsigned long long, float, int)
__KERNFIT_GENERIC(tex2DLayered, unsigned long long, float, float, int)
unsigned __reduce_and_sync(unsigned, unsigned), __reduce_or_sync(unsigned, unsigned),
    __reduce_xor_sync(unsigned, unsigned);
template <class T>
unsigned __match_any_sync(unsigned, T);
template <class T>
unsigned __match_all_sync(unsigned, T, int*);
template <class T>
void __stcs(T*, __KERNFIT_SAME);
template <class T>
void __stcg(T*, __KERNFIT_SAME);

#define __KERNFIT_SCOPED(T, name, ...) \
  T name(__VA_ARGS__), name##_block(__VA_ARGS__), name##_system(__VA_ARGS__);
#define __KERNFIT_ATOMICS(T)             \
  __KERNFIT_SCOPED(T, atomicAdd, T*, T)  \
  __KERNFIT_SCOPED(T, atomicSub, T*, T)  \
  __KERNFIT_SCOPED(T, atomicExch, T*, T) \
  __KERNFIT_SCOPED(T, atomicMin, T*, T)  \
  __KERNFIT_SCOPED(T, atomicMax, T*, T)  \
  __KERNFIT_SCOPED(T, atomicAnd, T*, T)  \
  __KERNFIT_SCOPED(T, atomicOr, T*, T)   \
  __KERNFIT_SCOPED(T, atomicXor, T*, T)  \
  __KERNFIT_SCOPED(T, atomicCAS, T*, T, T)

__KERNFIT_ATOMICS(int)
__KERNFIT_ATOMICS(unsigned)
__KERNFIT_ATOMICS(unsigned long long)
__KERNFIT_SCOPED(float, atomicAdd, float*, float)
__KERNFIT_SCOPED(float, atomicExch, float*, float)
__KERNFIT_SCOPED(double, atomicAdd, double*, double)
// It has a body, as in a toolkit, so that a project's own copy clashes with it.
inline double atomicAdd(double*, double) { return 0; }
__KERNFIT_SCOPED(long long, atomicMin, long long*, long long)
__KERNFIT_SCOPED(long long, atomicMax, long long*, long long)
__KERNFIT_SCOPED(unsigned, atomicInc, unsigned*, unsigned)
__KERNFIT_SCOPED(unsigned, atomicDec, unsigned*, unsigned)
unsigned short atomicCAS(unsigned short*, unsigned short, unsigned short);
unsigned __ballot(int);
int __any(int), __all(int);
