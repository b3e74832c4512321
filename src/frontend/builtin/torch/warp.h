// ATen/cuda/DeviceUtils.cuh.
#pragma once

#include "scalars.h"

C10_DEVICE unsigned ACTIVE_MASK(), WARP_BALLOT(int predicate, unsigned mask = 0xffffffff);
C10_DEVICE void WARP_SYNC(unsigned mask = 0xffffffff);
template <class T> C10_DEVICE T WARP_SHFL(T, int lane, int width = 32, unsigned mask = 0xffffffff);
template <class T> C10_DEVICE T WARP_SHFL_XOR(T, int lanes, int width = 32, unsigned mask = 0xffffffff);
template <class T> C10_DEVICE T WARP_SHFL_UP(T, unsigned delta, int width = 32, unsigned mask = 0xffffffff);
template <class T> C10_DEVICE T WARP_SHFL_DOWN(T, unsigned delta, int width = 32, unsigned mask = 0xffffffff);
template <class T> C10_DEVICE T doLdg(const T*);

// Removed with THC. A project's own copies, which take one type, are more specialised than these.
template <class T, class U> C10_HOST_DEVICE T THCCeilDiv(T, U);
template <class T, class U> C10_HOST_DEVICE T THCRoundUp(T, U);
