// What CUDA adds to <math.h>. The rest, with its overloads, comes from the host's library as it does under
// nvcc.
#pragma once

#include <math.h>
#include <stdlib.h>

#define __KERNFIT_MATH(name)         \
  float name(float), name##f(float); \
  double name(double);

__KERNFIT_MATH(rcbrt)
__KERNFIT_MATH(erfinv)
__KERNFIT_MATH(erfcinv)
__KERNFIT_MATH(erfcx)
__KERNFIT_MATH(normcdf)
__KERNFIT_MATH(normcdfinv)
__KERNFIT_MATH(cyl_bessel_i0)
__KERNFIT_MATH(cyl_bessel_i1)
float rhypotf(float, float), norm3df(float, float, float), rnorm3df(float, float, float),
    norm4df(float, float, float, float);
double rhypot(double, double), norm3d(double, double, double), rnorm3d(double, double, double),
    norm4d(double, double, double, double);

// Newer C libraries have some of these.
extern "C" {
double rsqrt(double) noexcept, sinpi(double) noexcept, cospi(double) noexcept;
float rsqrtf(float) noexcept, sinpif(float) noexcept, cospif(float) noexcept;
}
float rsqrt(float), sinpi(float), cospi(float), exp10(float), fdividef(float, float);
void sincos(float, float*, float*), sincospi(float, float*, float*), sincospif(float, float*, float*),
    sincospi(double, double*, double*);

#define __KERNFIT_EXTREMES(Result, A, B) Result min(A, B), max(A, B);
#define __KERNFIT_MIXED_EXTREMES(Wide, Narrow) \
  __KERNFIT_EXTREMES(Wide, Wide, Wide)         \
  __KERNFIT_EXTREMES(Wide, Wide, Narrow)       \
  __KERNFIT_EXTREMES(Wide, Narrow, Wide)       \
  __KERNFIT_EXTREMES(Narrow, Narrow, Narrow)

__KERNFIT_MIXED_EXTREMES(unsigned, int)
__KERNFIT_MIXED_EXTREMES(unsigned long, long)
__KERNFIT_MIXED_EXTREMES(unsigned long long, long long)
__KERNFIT_MIXED_EXTREMES(double, float)
unsigned umin(unsigned, unsigned), umax(unsigned, unsigned);
long long llmin(long long, long long), llmax(long long, long long);
unsigned long long ullmin(unsigned long long, unsigned long long),
    ullmax(unsigned long long, unsigned long long);

extern "C" {
float __expf(float) noexcept, __exp10f(float) noexcept, __logf(float) noexcept, __log2f(float) noexcept,
    __log10f(float) noexcept, __sinf(float) noexcept, __cosf(float) noexcept, __tanf(float) noexcept,
    __tanhf(float) noexcept, __powf(float, float) noexcept;
void __sincosf(float, float*, float*) noexcept;
}
float __fdividef(float, float), __saturatef(float), __frsqrt_rn(float);

#define __KERNFIT_ROUNDED(Result, name, ...) \
  Result name##_rn(__VA_ARGS__), name##_rz(__VA_ARGS__), name##_ru(__VA_ARGS__), name##_rd(__VA_ARGS__);
#define __KERNFIT_ARITHMETIC(T, prefix)                 \
  __KERNFIT_ROUNDED(T, prefix##add, T, T)               \
  __KERNFIT_ROUNDED(T, prefix##sub, T, T)               \
  __KERNFIT_ROUNDED(T, prefix##mul, T, T)               \
  __KERNFIT_ROUNDED(T, prefix##div, T, T)               \
  __KERNFIT_ROUNDED(T, prefix##rcp, T)                  \
  __KERNFIT_ROUNDED(T, prefix##sqrt, T)                 \
  __KERNFIT_ROUNDED(int, __##T##2int, T)                \
  __KERNFIT_ROUNDED(unsigned, __##T##2uint, T)          \
  __KERNFIT_ROUNDED(long long, __##T##2ll, T)           \
  __KERNFIT_ROUNDED(unsigned long long, __##T##2ull, T) \
  __KERNFIT_ROUNDED(T, __int2##T, int)                  \
  __KERNFIT_ROUNDED(T, __uint2##T, unsigned)            \
  __KERNFIT_ROUNDED(T, __ll2##T, long long)             \
  __KERNFIT_ROUNDED(T, __ull2##T, unsigned long long)

__KERNFIT_ARITHMETIC(float, __f)
__KERNFIT_ARITHMETIC(double, __d)
__KERNFIT_ROUNDED(float, __fmaf, float, float, float)
__KERNFIT_ROUNDED(double, __fma, double, double, double)
__KERNFIT_ROUNDED(float, __double2float, double)

float __int_as_float(int), __uint_as_float(unsigned);
double __longlong_as_double(long long), __hiloint2double(int, int);
int __float_as_int(float), __double2hiint(double), __double2loint(double);
unsigned __float_as_uint(float);
long long __double_as_longlong(double);
