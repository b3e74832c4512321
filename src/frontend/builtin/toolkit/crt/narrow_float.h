// The interface that half and bfloat16 share.
#pragma once

// PyTorch turns the operators off, as they would compete with those of its own types.
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __KERNFIT_HALF_OPERATORS(T)
#else
#define __KERNFIT_HALF_OPERATORS(T)                                                                    \
  T operator+(const T&, const T&), operator-(const T&, const T&), operator*(const T&, const T&),       \
                                                                  operator/(const T&, const T&),       \
                                                                  operator-(const T&);                 \
  T& operator+=(T&, const T&), &operator-=(T&, const T&), &operator*=(T&, const T&),                   \
      &operator/=(T&, const T&);                                                                       \
  bool operator==(const T&, const T&), operator!=(const T&, const T&), operator<(const T&, const T&),  \
                                                                       operator>(const T&, const T&),  \
                                                                       operator<=(const T&, const T&), \
                                                                       operator>=(const T&, const T&);
#endif
#define __KERNFIT_NARROW_COMMON(T) __KERNFIT_HALF_OPERATORS(T) T atomicAdd(T*, T);

#define __KERNFIT_NARROW_FLOAT(T, T2, name, name2)                                                          \
  struct __align__(2) T {                                                                                   \
    unsigned short __x;                                                                                     \
    T() = default;                                                                                          \
    T(float);                                                                                               \
    T(double);                                                                                              \
    T(int);                                                                                                 \
    T(unsigned);                                                                                            \
    operator float() const;                                                                                 \
  };                                                                                                        \
  struct __align__(4) T2 {                                                                                  \
    T x, y;                                                                                                 \
  };                                                                                                        \
  __KERNFIT_NARROW_COMMON(T)                                                                                \
  __KERNFIT_NARROW_COMMON(T2)                                                                               \
  __KERNFIT_ROUNDED(T, __float2##name, float)                                                               \
  __KERNFIT_ROUNDED(T, __int2##name, int)                                                                   \
  __KERNFIT_ROUNDED(int, __##name##2int, T)                                                                 \
  T __float2##name(float), __double2##name(double), __low2##name(T2), __high2##name(T2),                    \
      __ushort_as_##name(unsigned short), __hadd(T, T), __hsub(T, T), __hmul(T, T), __hdiv(T, T),           \
      __hfma(T, T, T), __hneg(T), __habs(T), __hmax(T, T), __hmin(T, T), hsqrt(T), hrsqrt(T), hrcp(T),      \
      hexp(T), hlog(T), hsin(T), hcos(T);                                                                   \
  T2 make_##name2(T, T), __halves2##name2(T, T), __##name##2##name2(T), __float2##name2##_rn(float),        \
      __floats2##name2##_rn(float, float), __float22##name2##_rn(float2), __hadd2(T2, T2), __hsub2(T2, T2), \
      __hmul2(T2, T2), __h2div(T2, T2), __hfma2(T2, T2, T2), __hneg2(T2), __habs2(T2), __hmax2(T2, T2),     \
      __hmin2(T2, T2), h2sqrt(T2), h2exp(T2), h2log(T2);                                                    \
  float __##name##2float(T), __low2float(T2), __high2float(T2);                                             \
  float2 __##name2##2float2(T2);                                                                            \
  unsigned short __##name##_as_ushort(T);                                                                   \
  bool __heq(T, T), __hne(T, T), __hlt(T, T), __hle(T, T), __hgt(T, T), __hge(T, T), __hisnan(T);
