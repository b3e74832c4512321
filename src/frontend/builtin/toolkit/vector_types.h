#pragma once

#define __KERNFIT_VECTORS(name, T)                                                \
  struct name##1 { T x; };                                                        \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                  \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  name##1 make_##name##1(T);                                                      \
  name##2 make_##name##2(T, T);                                                   \
  name##3 make_##name##3(T, T, T);                                                \
  name##4 make_##name##4(T, T, T, T);

__KERNFIT_VECTORS(char, signed char)
__KERNFIT_VECTORS(uchar, unsigned char)
__KERNFIT_VECTORS(short, short)
__KERNFIT_VECTORS(ushort, unsigned short)
__KERNFIT_VECTORS(int, int)
__KERNFIT_VECTORS(uint, unsigned)
__KERNFIT_VECTORS(long, long)
__KERNFIT_VECTORS(ulong, unsigned long)
__KERNFIT_VECTORS(longlong, long long)
__KERNFIT_VECTORS(ulonglong, unsigned long long)
__KERNFIT_VECTORS(float, float)
__KERNFIT_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
