// Functions that are built into nvcc from CUDA 12.8 on, and so stand in no header.
#pragma once
#pragma clang system_header

#define __KERNFIT_ATOMIC(Result, name) \
  template <class T, class... Rest>    \
  Result __nv_atomic_##name(T* address, Rest...);
#define __KERNFIT_ATOMIC_UPDATE(name) \
  __KERNFIT_ATOMIC(void, name)        \
  __KERNFIT_ATOMIC(T, fetch_##name)

__KERNFIT_ATOMIC_UPDATE(add)
__KERNFIT_ATOMIC_UPDATE(sub)
__KERNFIT_ATOMIC_UPDATE(and)
__KERNFIT_ATOMIC_UPDATE(or)
__KERNFIT_ATOMIC_UPDATE(xor)
__KERNFIT_ATOMIC_UPDATE(min)
__KERNFIT_ATOMIC_UPDATE(max)
__KERNFIT_ATOMIC(void, load)
__KERNFIT_ATOMIC(T, load_n)
__KERNFIT_ATOMIC(void, store)
__KERNFIT_ATOMIC(void, store_n)
__KERNFIT_ATOMIC(void, exchange)
__KERNFIT_ATOMIC(T, exchange_n)
__KERNFIT_ATOMIC(bool, compare_exchange)
__KERNFIT_ATOMIC(bool, compare_exchange_n)
void __nv_atomic_thread_fence(int order, int scope = 0);
