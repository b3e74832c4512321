// kernfit/ff.h: about 14 decimal digits on devices without fast double, for OpenCL C, CUDA and C++.
// Copyright The kernfit authors. SPDX-License-Identifier: Apache-2.0
//
// An ffloat is the unevaluated sum of two floats: `hi` is the float nearest the value, and `lo` is the rest.
// The rounding error of a float sum or product is itself a float and can be computed exactly; each function
// carries such errors along in `lo`. The range is float's. Error bounds hold for operands and results from
// 2^-100 to 2^100 in magnitude (from 2^-76 on hardware that flushes subnormals). Infinities, NaN and signed
// zero live in `hi` and behave as in C.
//
// The method dies if a compiler regroups a sum, fuses a product into one, or flushes a small `lo`. So every
// float operation goes through the primitives of the first section, which forbid that. Names that start with
// ffx_ or FFX_ are private. Define these macros before the header to change it:
//
//   FF_HAS_FMA      1 if the device has a fused multiply-add, 0 if not. Unknown devices get 0, which is safe.
//   FF_FINITE_ONLY  Sums and products skip their check for infinity, and give NaN instead.
//   FF_VOLATILE     Passes each step through a volatile variable: slow, for compilers that fail ff_self_test.
//   FF_SELF_TEST    Also defines the kernel ff_self_test_kernel.

#ifndef KERNFIT_FF_H
#define KERNFIT_FF_H

// ---- Languages, and float operations that compilers must leave alone ----

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
#define FFX_OPENCL
#elif defined(__CUDA_ARCH__)
#define FFX_CUDA
#else
#include <math.h>
#include <string.h>
#endif

#if defined(FFX_OPENCL) && __OPENCL_C_VERSION__ + 0 < 120 && !defined(__cplusplus)
#define FFX_FUNCTION  // OpenCL C 1.1 has no `static`, and `inline` alone may leave a call unresolved.
#elif defined(__CUDACC__)
#define FFX_FUNCTION static __host__ __device__ __forceinline__
#else
#define FFX_FUNCTION static inline
#endif

#if defined(FFX_CUDA) || defined(__NV_CL_C_VERSION)
#define FFX_PTX
#endif

#ifndef FF_HAS_FMA
#if defined(FFX_PTX) || defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define FF_HAS_FMA 1
#else
#define FF_HAS_FMA 0
#endif
#endif

#ifdef FFX_OPENCL
#define FFX_LIBM(name) name
#if !defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64) || defined(__opencl_c_int64)
#define FFX_INT64 long
#endif
#else
#define FFX_LIBM(name) name##f
#define FFX_INT64 long long
#endif

FFX_FUNCTION unsigned ffx_bits(float x) {
#if defined(FFX_OPENCL)
  return as_uint(x);
#elif defined(FFX_CUDA)
  return __float_as_uint(x);
#else
  unsigned bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
#endif
}

FFX_FUNCTION float ffx_float(unsigned bits) {
#if defined(FFX_OPENCL)
  return as_float(bits);
#elif defined(FFX_CUDA)
  return __uint_as_float(bits);
#else
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
#endif
}

// The position of the highest set bit, which must exist.
FFX_FUNCTION int ffx_top_bit(unsigned bits) {
#if defined(FFX_OPENCL)
  return 31 - (int)clz(bits);
#elif defined(FFX_CUDA)
  return 31 - __clz((int)bits);
#elif defined(__GNUC__)
  return 31 - __builtin_clz(bits);
#else
  int position = 0;
  while (bits >>= 1) ++position;
  return position;
#endif
}

// clang-format off
#ifdef FFX_PTX

// PTX with an explicit rounding mode is never fused or regrouped, and without .ftz it keeps subnormals,
// whatever the compiler's flags. The intrinsics, such as __fadd_rn, flush them under --use_fast_math.
#ifdef FFX_OPENCL
#define FFX_ASM __asm__
#else
#define FFX_ASM asm
#endif
#define FFX_UNARY(instruction) float r; FFX_ASM(instruction " %0, %1;" : "=f"(r) : "f"(a)); return r
#define FFX_BINARY(instruction) float r; FFX_ASM(instruction " %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b)); return r
#define FFX_TEST(instruction) int r; FFX_ASM(instruction " %0, %1, %2;" : "=r"(r) : "f"(a), "f"(b)); return r != 0
FFX_FUNCTION bool ffx_equal(float a, float b) { FFX_TEST("set.eq.s32.f32"); }
FFX_FUNCTION bool ffx_less(float a, float b) { FFX_TEST("set.lt.s32.f32"); }
FFX_FUNCTION float ffx_neg(float a) { FFX_UNARY("neg.f32"); }
FFX_FUNCTION float ffx_floor(float a) { FFX_UNARY("cvt.rmi.f32.f32"); }
FFX_FUNCTION float ffx_add(float a, float b) { FFX_BINARY("add.rn.f32"); }
FFX_FUNCTION float ffx_sub(float a, float b) { FFX_BINARY("sub.rn.f32"); }
FFX_FUNCTION float ffx_mul(float a, float b) { FFX_BINARY("mul.rn.f32"); }
FFX_FUNCTION float ffx_div(float a, float b) { FFX_BINARY("div.full.f32"); }
FFX_FUNCTION float ffx_sqrt(float a) { FFX_UNARY("sqrt.approx.f32"); }
FFX_FUNCTION float ffx_near_recip(float a) { FFX_UNARY("rcp.approx.ftz.f32"); }
FFX_FUNCTION float ffx_near_rsqrt(float a) { FFX_UNARY("rsqrt.approx.ftz.f32"); }
FFX_FUNCTION float ffx_fma(float a, float b, float c) {
  float r;
  FFX_ASM("fma.rn.f32 %0, %1, %2, %3;" : "=f"(r) : "f"(a), "f"(b), "f"(c));
  return r;
}

#else

#if defined(__clang__) && __clang_major__ >= 13
#define FFX_STRICT _Pragma("clang fp reassociate(off) contract(off)")
#elif defined(FFX_OPENCL) && !defined(__FAST_RELAXED_MATH__)
#define FFX_STRICT _Pragma("OPENCL FP_CONTRACT OFF")
#else
#define FFX_STRICT
#define FFX_NO_PRAGMA
#endif

// Returns x, rounded to float, and hides from the optimiser where it came from.
FFX_FUNCTION float ffx_hide(float x) {
#if !defined(FF_VOLATILE) && defined(FFX_OPENCL) && !defined(FFX_NO_PRAGMA)
  return x;
#elif !defined(FF_VOLATILE) && !defined(FFX_OPENCL) && defined(__GNUC__) && defined(__SSE_MATH__)
  __asm__("" : "+x"(x));
  return x;
#elif !defined(FF_VOLATILE) && !defined(FFX_OPENCL) && defined(__GNUC__) && defined(__aarch64__)
  __asm__("" : "+w"(x));
  return x;
#else
  volatile float stored = x;
  return stored;
#endif
}

FFX_FUNCTION bool ffx_equal(float a, float b) { return a == b; }
FFX_FUNCTION bool ffx_less(float a, float b) { return a < b; }
// Not -a: Clang 15 ignores the pragma there, and passes its permission to regroup on to the neighbours.
FFX_FUNCTION float ffx_neg(float a) { FFX_STRICT return -1.0f * a; }
FFX_FUNCTION float ffx_floor(float a) { return FFX_LIBM(floor)(a); }
FFX_FUNCTION float ffx_add(float a, float b) { FFX_STRICT return ffx_hide(ffx_hide(a) + ffx_hide(b)); }
FFX_FUNCTION float ffx_sub(float a, float b) { FFX_STRICT return ffx_hide(ffx_hide(a) - ffx_hide(b)); }
FFX_FUNCTION float ffx_mul(float a, float b) { FFX_STRICT return ffx_hide(ffx_hide(a) * ffx_hide(b)); }
FFX_FUNCTION float ffx_div(float a, float b) { FFX_STRICT return a / b; }
FFX_FUNCTION float ffx_sqrt(float a) { return FFX_LIBM(sqrt)(a); }
FFX_FUNCTION float ffx_near_recip(float a) { return ffx_div(1.0f, a); }
FFX_FUNCTION float ffx_near_rsqrt(float a) {
  // OpenCL allows the quotient and the root several ulps each. A Newton step brings that back to one.
  const float r = ffx_div(1.0f, ffx_sqrt(a));
  return ffx_add(r, ffx_mul(ffx_mul(0.5f, r), ffx_sub(1.0f, ffx_mul(ffx_mul(a, r), r))));
}
FFX_FUNCTION float ffx_fma(float a, float b, float c) {
  FFX_STRICT return ffx_hide(FFX_LIBM(fma)(ffx_hide(a), ffx_hide(b), ffx_hide(c)));
}

#endif
// clang-format on

#define FFX_SIGN 0x80000000u
#define FFX_INFINITY 0x7f800000u
#define FFX_NAN 0x7fc00000u

FFX_FUNCTION float ffx_abs(float x) { return FFX_LIBM(fabs)(x); }
FFX_FUNCTION bool ffx_is_normal(float x) { return ffx_bits(x) * 2u - 0x01000000u < 0xfe000000u; }
FFX_FUNCTION bool ffx_is_positive_normal(float x) { return ffx_bits(x) - 0x00800000u < 0x7f000000u; }
FFX_FUNCTION bool ffx_sign_bit(float x) { return ffx_bits(x) >= FFX_SIGN; }
FFX_FUNCTION float ffx_power_of_two(int n) { return ffx_float((unsigned)(n + 127) << 23); }

// a * b + c, where either one rounding or two will do.
FFX_FUNCTION float ffx_mad(float a, float b, float c) {
  return FF_HAS_FMA ? ffx_fma(a, b, c) : ffx_add(ffx_mul(a, b), c);
}

// By how much the rounded sum exceeds a + b, exactly (Knuth). A zero excess is +0.
FFX_FUNCTION float ffx_sum_excess(float a, float b, float sum) {
  const float b_part = ffx_sub(sum, a);
  return ffx_add(ffx_sub(ffx_sub(sum, b_part), a), ffx_sub(b_part, b));
}

// The same for a product. Without FMA, the factors are cut into halves whose products are exact (Dekker).
FFX_FUNCTION float ffx_product_excess(float a, float b, float product) {
#if FF_HAS_FMA
  return ffx_fma(ffx_neg(a), b, product);
#else
  const float a1 = ffx_float(ffx_bits(a) & 0xfffff000u), a2 = ffx_sub(a, a1);
  const float b1 = ffx_float(ffx_bits(b) & 0xfffff000u), b2 = ffx_sub(b, b1);
  const float rest = ffx_sub(ffx_sub(product, ffx_mul(a1, b1)), ffx_mul(a1, b2));
  return ffx_sub(ffx_sub(rest, ffx_mul(a2, b1)), ffx_mul(a2, b2));
#endif
}

// a * b + c with one rounding, where the two terms nearly cancel.
FFX_FUNCTION float ffx_residual(float a, float b, float c) {
#if FF_HAS_FMA
  return ffx_fma(a, b, c);
#else
  const float product = ffx_mul(a, b);
  return ffx_sub(ffx_add(product, c), ffx_product_excess(a, b, product));
#endif
}

// ---- The type ----

// Eight bytes, laid out as a float2, on every host and device.
#ifdef FFX_OPENCL
typedef struct __attribute__((aligned(8))) ffloat {
  float hi, lo;
} ffloat;
#else
#ifdef __CUDACC__
#define FFX_MEMBER __host__ __device__
#else
#define FFX_MEMBER
#endif
struct alignas(8) ffloat {
  float hi, lo;

  ffloat() = default;
  FFX_MEMBER constexpr ffloat(float high, float low = 0.0f) : hi(high), lo(low) {}
  FFX_MEMBER inline ffloat(double value);
  template <class Integer, class = decltype(Integer() % 2)>
  FFX_MEMBER inline ffloat(Integer value);
  FFX_MEMBER constexpr explicit operator float() const { return hi; }
  FFX_MEMBER inline explicit operator double() const;
};
#endif

// `lo` must be at most half an ulp of `hi`. For any other two floats, use ff_two_sum.
FFX_FUNCTION ffloat ff_make(float hi, float lo) {
  const ffloat result = {hi, lo};
  return result;
}

#define FF_PI ff_make(3.14159274f, -8.74227766e-8f)
#define FF_E ff_make(2.71828175f, 8.25484037e-8f)
#define FF_LN2 ff_make(0.693147182f, -1.90465421e-9f)

FFX_FUNCTION ffloat ff_from_float(float x) { return ff_make(x, 0.0f); }
FFX_FUNCTION float ff_to_float(ffloat a) { return a.hi; }

FFX_FUNCTION bool ff_isnan(ffloat a) { return (ffx_bits(a.hi) & ~FFX_SIGN) > FFX_INFINITY; }
FFX_FUNCTION bool ff_isinf(ffloat a) { return (ffx_bits(a.hi) & ~FFX_SIGN) == FFX_INFINITY; }
FFX_FUNCTION bool ff_isfinite(ffloat a) { return (ffx_bits(a.hi) & ~FFX_SIGN) < FFX_INFINITY; }

FFX_FUNCTION ffloat ff_neg(ffloat a) { return ff_make(ffx_neg(a.hi), ffx_neg(a.lo)); }

// -a if `sign` is FFX_SIGN, and a if it is 0.
FFX_FUNCTION ffloat ffx_flip(ffloat a, unsigned sign) {
  return ff_make(ffx_float(ffx_bits(a.hi) ^ sign), ffx_float(ffx_bits(a.lo) ^ sign));
}

FFX_FUNCTION ffloat ff_abs(ffloat a) { return ffx_flip(a, ffx_bits(a.hi) & FFX_SIGN); }

FFX_FUNCTION ffloat ffx_select(bool condition, ffloat a, ffloat b) {
  return ff_make(condition ? a.hi : b.hi, condition ? a.lo : b.lo);
}

// ---- Arithmetic: relative error at most 2^-44 ----

// Exact sums and products of finite floats. The fast sum needs `a` to be a multiple of the ulp of `b`,
// as it is when |a| >= |b|.
FFX_FUNCTION ffloat ffx_fast_sum(float a, float b) {
  const float sum = ffx_add(a, b);
  return ff_make(sum, ffx_add(ffx_sub(a, sum), b));
}

FFX_FUNCTION ffloat ffx_two_sum(float a, float b) {
  const float sum = ffx_add(a, b);
  return ff_make(sum, ffx_neg(ffx_sum_excess(a, b, sum)));
}

FFX_FUNCTION ffloat ffx_two_product(float a, float b) {
  const float product = ffx_mul(a, b);
  return ff_make(product, ffx_neg(ffx_product_excess(a, b, product)));
}

// `result`, unless an infinity has turned it into NaN: then `plain`, the same operation in float.
FFX_FUNCTION ffloat ffx_or_plain(ffloat result, float plain) {
#ifdef FF_FINITE_ONLY
  (void)plain;
  return result;
#else
  return ffx_select(ffx_abs(result.hi) <= 3.40282347e38f, result, ff_from_float(plain));
#endif
}

// estimate - excess as a pair. Subtracting +0 keeps the sign of a zero, where adding an error would lose it.
FFX_FUNCTION ffloat ffx_settle(float estimate, float excess, float plain) {
  const float hi = ffx_sub(estimate, excess);
  return ffx_or_plain(ff_make(hi, ffx_sub(ffx_sub(estimate, hi), excess)), plain);
}

FFX_FUNCTION ffloat ff_two_sum(float a, float b) {
  const float sum = ffx_add(a, b);
  return ffx_settle(sum, ffx_sum_excess(a, b, sum), sum);
}

FFX_FUNCTION ffloat ff_two_product(float a, float b) {
  const float product = ffx_mul(a, b);
  return ffx_settle(product, ffx_product_excess(a, b, product), product);
}

// The low parts get an exact sum of their own, because they are the answer when the high parts cancel.
FFX_FUNCTION ffloat ff_add(ffloat a, ffloat b) {
  const float high = ffx_add(a.hi, b.hi), low = ffx_add(a.lo, b.lo);
  const float excess = ffx_sub(ffx_sum_excess(a.hi, b.hi, high), low);
  const float sum = ffx_sub(high, excess);
  const float last_excess = ffx_add(ffx_sub(sum, high), excess);
  return ffx_settle(sum, ffx_add(last_excess, ffx_sum_excess(a.lo, b.lo, low)), high);
}

FFX_FUNCTION ffloat ff_add_f(ffloat a, float b) {
  const float sum = ffx_add(a.hi, b);
  return ffx_settle(sum, ffx_sub(ffx_sum_excess(a.hi, b, sum), a.lo), sum);
}

FFX_FUNCTION ffloat ff_sub(ffloat a, ffloat b) { return ff_add(a, ff_neg(b)); }
FFX_FUNCTION ffloat ff_sub_f(ffloat a, float b) { return ff_add_f(a, ffx_neg(b)); }

// By how much the rounded product of the high parts exceeds a * b.
FFX_FUNCTION float ffx_pair_excess(ffloat a, ffloat b, float product) {
  return ffx_mad(ffx_neg(a.lo), b.hi, ffx_mad(ffx_neg(a.hi), b.lo, ffx_product_excess(a.hi, b.hi, product)));
}

FFX_FUNCTION ffloat ff_mul(ffloat a, ffloat b) {
  const float product = ffx_mul(a.hi, b.hi);
  return ffx_settle(product, ffx_pair_excess(a, b, product), product);
}

FFX_FUNCTION ffloat ff_mul_f(ffloat a, float b) {
  const float product = ffx_mul(a.hi, b);
  return ffx_settle(product, ffx_mad(ffx_neg(a.lo), b, ffx_product_excess(a.hi, b, product)), product);
}

// a * b + c at a third of the cost of ff_fma. The error is relative to |a * b| + |c|, not to the result.
FFX_FUNCTION ffloat ff_mad(ffloat a, ffloat b, ffloat c) {
  const float product = ffx_mul(a.hi, b.hi), sum = ffx_add(product, c.hi);
  const float excess = ffx_sub(ffx_pair_excess(a, b, product), c.lo);
  return ffx_settle(sum, ffx_add(excess, ffx_sum_excess(product, c.hi, sum)), sum);
}

// Replaces two floats by their rounded sum, in `upper`, and its error.
FFX_FUNCTION void ffx_carry(float* lower, float* upper) {
  const ffloat sum = ffx_two_sum(*lower, *upper);
  *upper = sum.hi;
  *lower = sum.lo;
}

// The sum of five pairs, however deeply they cancel. A pass of exact sums moves the total into the last two
// floats and shrinks the others by about 2^-20, so sixteen passes cover the whole range.
FFX_FUNCTION ffloat ffx_distil(ffloat a, ffloat b, ffloat c, ffloat d, ffloat e) {
  float t[10] = {a.lo, a.hi, b.lo, c.lo, b.hi, c.hi, d.lo, e.lo, d.hi, e.hi};
  float tail = 0.0f;
  for (int pass = 0; pass < 16; ++pass) {
    float size = 0.0f;
    tail = 0.0f;
    for (int i = 0; i < 8; ++i) {
      ffx_carry(&t[i], &t[i + 1]);
      tail = ffx_add(tail, t[i]);
      size = ffx_add(size, ffx_float(ffx_bits(t[i]) & ~FFX_SIGN));
    }
    ffx_carry(&t[8], &t[9]);
    if (ffx_mul(size, 67108864.0f) <= ffx_abs(t[9])) break;
  }
  return ffx_fast_sum(t[9], ffx_add(t[8], tail));
}

// a * b + c, accurate relative to the result. About 68 bits of the product are kept, and all of it on the
// rare occasions when more than 20 bits cancel.
FFX_FUNCTION ffloat ff_fma(ffloat a, ffloat b, ffloat c) {
  const ffloat p = ffx_two_product(a.hi, b.hi);
  const ffloat q = ffx_two_product(a.hi, b.lo), r = ffx_two_product(a.lo, b.hi);
  const ffloat high = ffx_two_sum(p.hi, c.hi);
  const ffloat cross = ffx_two_sum(q.hi, r.hi), rest = ffx_two_sum(p.lo, c.lo);
  const ffloat middle = ffx_two_sum(cross.hi, rest.hi);
  const float low =
      ffx_add(ffx_add(ffx_mad(a.lo, b.lo, ffx_add(q.lo, r.lo)), ffx_add(cross.lo, rest.lo)), middle.lo);
  const ffloat top = ffx_fast_sum(high.hi, middle.hi);
  const ffloat sum = ffx_fast_sum(top.hi, ffx_add(top.lo, ffx_add(high.lo, low)));
  if (ffx_is_normal(sum.hi) && ffx_abs(p.hi) < ffx_mul(ffx_abs(sum.hi), 1048576.0f)) return sum;
  if (!ff_isfinite(sum) || p.hi == 0.0f) return ff_from_float(ffx_mad(a.hi, b.hi, c.hi));
  return ffx_distil(ffx_two_product(a.lo, b.lo), q, r, p, c);
}

// Completes the division of `a` by `b`, given a first quotient q, a - q * b and 1 / b.
FFX_FUNCTION ffloat ffx_quotient(float a, float b, float q, float remainder, float recip) {
  const ffloat result = ffx_fast_sum(q, ffx_mul(remainder, recip));
  if (ffx_abs(result.lo) < ffx_abs(result.hi)) return result;  // neither zero, infinite nor NaN
  return ff_from_float(ffx_div(a, b));
}

// A Newton step corrects the device's rough reciprocal, and takes in the divisor's low part.
FFX_FUNCTION ffloat ff_div(ffloat a, ffloat b) {
  const float rough = ffx_near_recip(b.hi);
  const float r =
      ffx_mad(rough, ffx_mad(ffx_neg(b.lo), rough, ffx_residual(ffx_neg(b.hi), rough, 1.0f)), rough);
  const float q = ffx_mul(a.hi, r);
  const float remainder = ffx_add(ffx_mad(ffx_neg(q), b.lo, ffx_residual(ffx_neg(q), b.hi, a.hi)), a.lo);
  return ffx_quotient(a.hi, b.hi, q, remainder, r);
}

FFX_FUNCTION ffloat ff_div_f(ffloat a, float b) {
  const float rough = ffx_near_recip(b), r = ffx_mad(rough, ffx_residual(ffx_neg(b), rough, 1.0f), rough);
  const float q = ffx_mul(a.hi, r);
  return ffx_quotient(a.hi, b, q, ffx_add(ffx_residual(ffx_neg(q), b, a.hi), a.lo), r);
}

// Two Newton steps: the first rounds the root of `hi` well, the second finds the rest.
FFX_FUNCTION ffloat ff_sqrt(ffloat a) {
  if (!ffx_is_positive_normal(a.hi)) return ff_from_float(ffx_sqrt(a.hi));
  const float r = ffx_near_rsqrt(a.hi), half_r = ffx_mul(0.5f, r), rough = ffx_mul(a.hi, r);
  const float root = ffx_mad(ffx_residual(ffx_neg(rough), rough, a.hi), half_r, rough);
  return ffx_fast_sum(root, ffx_mul(ffx_add(ffx_residual(ffx_neg(root), root, a.hi), a.lo), half_r));
}

// With e = 1 - a * r^2, the result is r * (1 + e / 2 + 3 * e^2 / 8). Multiplying a by r first avoids
// underflow.
FFX_FUNCTION ffloat ff_rsqrt(ffloat a) {
  if (!ffx_is_positive_normal(a.hi)) return ff_from_float(ffx_div(1.0f, ffx_sqrt(a.hi)));
  const float r = ffx_near_rsqrt(a.hi);
  const ffloat root = ffx_two_product(a.hi, r);
  const float e = ffx_mad(ffx_neg(ffx_mad(a.lo, r, root.lo)), r, ffx_residual(ffx_neg(root.hi), r, 1.0f));
  return ffx_fast_sum(r, ffx_mul(ffx_mul(r, e), ffx_mad(e, 0.375f, 0.5f)));
}

FFX_FUNCTION ffloat ffx_scale(ffloat a, float power_of_two) {
  return ff_make(ffx_mul(a.hi, power_of_two), ffx_mul(a.lo, power_of_two));
}

// a * 2^n.
FFX_FUNCTION ffloat ff_ldexp(ffloat a, int n) {
  n = n < -300 ? -300 : n > 300 ? 300 : n;
  const float third = ffx_power_of_two(n / 3);
  a = ffx_scale(ffx_scale(ffx_scale(a, third), third), ffx_power_of_two(n - n / 3 * 2));
  return ffx_is_normal(a.hi) ? ffx_fast_sum(a.hi, a.lo) : ff_from_float(a.hi);
}

// ---- Comparisons and rounding: exact ----

FFX_FUNCTION bool ff_eq(ffloat a, ffloat b) { return ffx_equal(a.hi, b.hi) && ffx_equal(a.lo, b.lo); }
FFX_FUNCTION bool ff_ne(ffloat a, ffloat b) { return !ff_eq(a, b); }
FFX_FUNCTION bool ff_lt(ffloat a, ffloat b) {
  return ffx_equal(a.hi, b.hi) ? ffx_less(a.lo, b.lo) : ffx_less(a.hi, b.hi);
}
FFX_FUNCTION bool ff_le(ffloat a, ffloat b) {
  return ffx_equal(a.hi, b.hi) ? !ffx_less(b.lo, a.lo) : ffx_less(a.hi, b.hi);
}
FFX_FUNCTION bool ff_gt(ffloat a, ffloat b) { return ff_lt(b, a); }
FFX_FUNCTION bool ff_ge(ffloat a, ffloat b) { return ff_le(b, a); }

// As fmin and fmax: a NaN loses to a number.
FFX_FUNCTION ffloat ff_min(ffloat a, ffloat b) { return ffx_select(ff_lt(b, a) || ff_isnan(a), b, a); }
FFX_FUNCTION ffloat ff_max(ffloat a, ffloat b) { return ffx_select(ff_gt(b, a) || ff_isnan(a), b, a); }

FFX_FUNCTION ffloat ff_floor(ffloat a) {
  const float hi = ffx_floor(a.hi), lo = ffx_floor(a.lo);
  return ffx_select(hi == a.hi && lo != 0.0f, ffx_fast_sum(hi, lo), ff_from_float(hi));
}

FFX_FUNCTION ffloat ff_ceil(ffloat a) { return ff_neg(ff_floor(ff_neg(a))); }
FFX_FUNCTION ffloat ff_trunc(ffloat a) { return ffx_flip(ff_floor(ff_abs(a)), ffx_bits(a.hi) & FFX_SIGN); }

FFX_FUNCTION bool ffx_is_odd(ffloat whole) {
  const ffloat halved = ffx_scale(whole, 0.5f);
  return (ffx_floor(halved.hi) != halved.hi) != (ffx_floor(halved.lo) != halved.lo);
}

FFX_FUNCTION ffloat ffx_nearest(ffloat a, bool ties_to_even) {
  const ffloat magnitude = ff_abs(a), below = ff_floor(magnitude);
  if (ff_eq(magnitude, below)) return a;
  const ffloat middle = ff_add_f(below, 0.5f);
  const bool up = ties_to_even && !ffx_is_odd(below) ? ff_gt(magnitude, middle) : ff_ge(magnitude, middle);
  return ffx_flip(ff_add_f(below, up ? 1.0f : 0.0f), ffx_bits(a.hi) & FFX_SIGN);
}

// To the nearest integer. A tie goes away from zero in ff_round, and to the even integer in ff_rint.
FFX_FUNCTION ffloat ff_round(ffloat a) { return ffx_nearest(a, false); }
FFX_FUNCTION ffloat ff_rint(ffloat a) { return ffx_nearest(a, true); }

// ---- Elementary functions ----
//
// Each reduces its argument and evaluates a minimax polynomial, from tools/ff/coefficients.sollya. The small
// terms need only floats. The large ones use a compensated Horner step of four to seven operations, where
// ff_mul and ff_add would take 33: a coefficient always outweighs what is added to it, so no step needs a
// full exact sum, and the pair is normalised only at the end.

// p * x + (c_hi + c_lo), where |p * x| <= |c_hi| / 2. The test of c_lo is settled at compile time.
FFX_FUNCTION ffloat ffx_horner_f(ffloat p, float x, float c_hi, float c_lo) {
  const float hi = ffx_mad(p.hi, x, c_hi);
  const float lo = ffx_mad(p.lo, x, ffx_residual(p.hi, x, ffx_sub(c_hi, hi)));
  return ff_make(hi, c_lo == 0.0f ? lo : ffx_add(lo, c_lo));
}

FFX_FUNCTION ffloat ffx_horner(ffloat p, ffloat x, float c_hi, float c_lo) {
  const ffloat step = ffx_horner_f(p, x.hi, c_hi, c_lo);
  return ff_make(step.hi, ffx_mad(p.hi, x.lo, step.lo));
}

// Products that are left unnormalised.
FFX_FUNCTION ffloat ffx_times(ffloat a, ffloat b) {
  const float product = ffx_mul(a.hi, b.hi);
  return ff_make(product, ffx_neg(ffx_pair_excess(a, b, product)));
}

FFX_FUNCTION ffloat ffx_normalised(ffloat a) { return ffx_fast_sum(a.hi, a.lo); }

// Adding this to a float below 2^22 rounds it to an integer, which the low bits of the sum then hold.
#define FFX_ROUNDER 12582912.0f

// exp(x) = 2^k * exp(r + r_lo), with |r| <= ln(2) / 2. Relative error at most 2^-43.
FFX_FUNCTION ffloat ff_exp(ffloat x) {
  const float rounded = ffx_mad(x.hi, 1.44269502f, FFX_ROUNDER), minus_k = ffx_sub(FFX_ROUNDER, rounded);
  const float head = ffx_residual(minus_k, FF_LN2.hi, x.hi);
  const float r = ffx_add(head, ffx_mad(minus_k, FF_LN2.lo, x.lo));
  const float r_lo = ffx_mad(minus_k, FF_LN2.lo, ffx_add(ffx_sub(head, r), x.lo));

  const float tail = ffx_mad(ffx_mad(3.11981267e-7f, r, 2.7830697e-6f), r, 2.47924127e-5f);
  ffloat p = ff_from_float(ffx_mad(tail, r, 1.9840688e-4f));
  p = ffx_horner_f(p, r, 1.38888962e-3f, 0.0f);
  p = ffx_horner_f(p, r, 8.33333377e-3f, 0.0f);
  p = ffx_horner_f(p, r, 0.0416666679f, -1.2597281e-9f);
  p = ffx_horner_f(p, r, 0.166666672f, -4.97733232e-9f);
  p = ffx_horner_f(p, r, 0.5f, 0.0f);
  p = ffx_horner_f(p, r, 1.0f, 0.0f);
  p = ffx_horner_f(p, r, 1.0f, 0.0f);
  p = ffx_fast_sum(p.hi, ffx_mad(p.hi, r_lo, p.lo));

  const int k = (int)(ffx_bits(rounded) - ffx_bits(FFX_ROUNDER));
  if (ffx_abs(x.hi) < 70.0f) return ffx_scale(p, ffx_power_of_two(k));
  if (ffx_abs(x.hi) < 110.0f) return ff_ldexp(p, k);
  return ff_from_float(x.hi < 0.0f ? 0.0f : ff_isnan(x) ? x.hi : ffx_float(FFX_INFINITY));
}

// f - q * (2 + f), for q close to f / (2 + f).
FFX_FUNCTION float ffx_log_remainder(ffloat f, float q) {
  return ffx_add(ffx_residual(ffx_neg(q), f.hi, ffx_mad(-2.0f, q, f.hi)), ffx_mad(ffx_neg(q), f.lo, f.lo));
}

// log(2^k * m) = k * ln(2) + 2 * atanh(s), with m in [0.707, 1.414] and s = (m - 1) / (m + 1).
// Relative error at most 2^-43, next to 1 too, because m - 1 is exact.
FFX_FUNCTION ffloat ff_log(ffloat x) {
  int k = 0;
  if (ffx_bits(x.hi) - 0x00800000u >= 0x7e000000u) {  // not from 2^-126 to 2^126
    if (ffx_bits(x.hi) * 2u == 0u) return ff_from_float(ffx_float(FFX_SIGN | FFX_INFINITY));
    if (ffx_bits(x.hi) >= FFX_INFINITY) return ff_from_float(ffx_sign_bit(x.hi) ? ffx_float(FFX_NAN) : x.hi);
    k = x.hi < 1.0f ? -32 : 32;
    x = ffx_scale(x, ffx_power_of_two(-k));
  }
  const int exponent = (int)((ffx_bits(x.hi) + 0x004afb0du) >> 23) - 127;
  const ffloat m = ffx_scale(x, ffx_power_of_two(-exponent));
  const ffloat f = ffx_fast_sum(ffx_sub(m.hi, 1.0f), m.lo);
  const float recip = ffx_near_recip(ffx_add(f.hi, 2.0f)), rough = ffx_mul(f.hi, recip);
  const float q = ffx_mad(ffx_log_remainder(f, rough), recip, rough);
  const ffloat s = ff_make(q, ffx_mul(ffx_log_remainder(f, q), recip));
  const ffloat z = ffx_times(s, s);

  ffloat p = ff_from_float(ffx_mad(ffx_mad(0.183799729f, z.hi, 0.179818556f), z.hi, 0.222282231f));
  p = ffx_horner_f(p, z.hi, 0.285713404f, 0.0f);
  p = ffx_horner(p, z, 0.400000006f, 0.0f);
  p = ffx_horner(p, z, 0.666666687f, -1.98821368e-8f);
  p = ffx_times(ffx_horner(p, z, 2.0f, 0.0f), s);

  const float n = (float)(k + exponent), hi = ffx_mad(n, FF_LN2.hi, p.hi);
  const float error = ffx_add(ffx_residual(n, FF_LN2.hi, ffx_neg(hi)), p.hi);
  return ffx_fast_sum(hi, ffx_mad(n, FF_LN2.lo, ffx_add(error, p.lo)));
}

// Relative error at most 2^-43 * (1 + |y * log(x)|). Special cases are those of C's pow.
FFX_FUNCTION ffloat ff_pow(ffloat x, ffloat y) {
  const ffloat one = ff_from_float(1.0f), magnitude = ff_abs(x);
  if (ffx_equal(y.hi, 0.0f) || ff_eq(x, one)) return one;
  unsigned sign = 0u;
  if (ffx_sign_bit(x.hi)) {
    const bool whole = ff_eq(ff_floor(y), y);
    if (ff_isnan(y) || (!whole && ffx_less(x.hi, 0.0f) && !ff_isinf(x)))
      return ff_from_float(ffx_float(FFX_NAN));
    if (whole && ffx_is_odd(y)) sign = FFX_SIGN;
    if (ff_eq(magnitude, one)) return ffx_flip(one, sign);
  }
  // If this product is infinite, the low part is NaN, which ff_exp does not look at.
  const ffloat exponent = ffx_times(y, ff_log(magnitude));
  return ffx_flip(ff_exp(ffx_select(ffx_abs(exponent.hi) < 110.0f, ffx_normalised(exponent), exponent)),
                  sign);
}

// pi / 2 to 72 bits.
#define FFX_HALF_PI_1 1.57079637f
#define FFX_HALF_PI_2 (-4.37113883e-8f)
#define FFX_HALF_PI_3 (-1.71512451e-15f)

// Takes whole turns off an angle that is too large for one step. Each pass removes 22 bits.
FFX_FUNCTION ffloat ffx_unwind(ffloat x) {
  while (ff_isfinite(x) && ffx_abs(x.hi) >= 131072.0f) {
    const float minus_k = ffx_mul(-4.0f, ffx_floor(ffx_mad(x.hi, 0.159154937f, 0.5f)));
    x = ff_add(x, ffx_two_product(minus_k, FFX_HALF_PI_1));
    x = ff_add(x, ffx_two_product(minus_k, FFX_HALF_PI_2));
    x = ff_add_f(x, ffx_mul(minus_k, FFX_HALF_PI_3));
  }
  return x;
}

// x = k * pi / 2 + r, with |r| <= 0.8. Absolute error at most 2^-43 for |x| < 2^17.
FFX_FUNCTION void ff_sincos(ffloat x, ffloat* sine, ffloat* cosine) {
  if (!(ffx_abs(x.hi) < 131072.0f)) {
    x = ffx_unwind(x);
    *sine = *cosine = ff_from_float(ffx_float(FFX_NAN));
    if (!ff_isfinite(x)) return;
  }
  const float rounded = ffx_mad(x.hi, 0.636619747f, FFX_ROUNDER), minus_k = ffx_sub(FFX_ROUNDER, rounded);
  const ffloat second = ffx_two_product(minus_k, FFX_HALF_PI_2), small = ffx_two_sum(x.lo, second.hi);
  ffloat r = ffx_fast_sum(ffx_residual(minus_k, FFX_HALF_PI_1, x.hi), small.hi);
  r.lo = ffx_add(r.lo, ffx_mad(minus_k, FFX_HALF_PI_3, ffx_add(small.lo, second.lo)));
  const ffloat z = ffx_times(r, r);

  ffloat s = ff_from_float(ffx_mad(ffx_mad(1.6492599e-10f, z.hi, -2.50623629e-8f), z.hi, 2.75573984e-6f));
  s = ffx_horner(s, z, -1.98412701e-4f, 0.0f);
  s = ffx_horner(s, z, 8.33333377e-3f, -4.34205283e-10f);
  s = ffx_horner(s, z, -0.166666672f, 4.96703301e-9f);
  s = ffx_normalised(ffx_times(ffx_horner(s, z, 1.0f, 0.0f), r));
  s.hi = x.hi == 0.0f ? x.hi : s.hi;

  ffloat c = ff_from_float(ffx_mad(2.06401762e-9f, z.hi, -2.75554527e-7f));
  c = ffx_horner_f(c, z.hi, 2.48015804e-5f, 0.0f);
  c = ffx_horner(c, z, -1.38888892e-3f, 3.48218399e-11f);
  c = ffx_horner(c, z, 0.0416666679f, -1.24183686e-9f);
  c = ffx_horner(c, z, -0.5f, 0.0f);
  c = ffx_normalised(ffx_horner(c, z, 1.0f, 0.0f));

  const unsigned k = ffx_bits(rounded);
  *sine = ffx_flip(ffx_select((k & 1u) != 0u, c, s), (k << 30) & FFX_SIGN);
  *cosine = ffx_flip(ffx_select((k & 1u) != 0u, s, c), ((k + 1u) << 30) & FFX_SIGN);
}

FFX_FUNCTION ffloat ff_sin(ffloat x) {
  ffloat sine, cosine;
  ff_sincos(x, &sine, &cosine);
  return sine;
}

FFX_FUNCTION ffloat ff_cos(ffloat x) {
  ffloat sine, cosine;
  ff_sincos(x, &sine, &cosine);
  return cosine;
}

// The arctangent of t, for |t| <= tan(pi / 8).
FFX_FUNCTION ffloat ffx_small_atan(ffloat t) {
  const ffloat z = ffx_times(t, t);
  ffloat p = ff_from_float(ffx_mad(ffx_mad(-0.0254775155f, z.hi, 0.0503771007f), z.hi, -0.0651035383f));
  p = ffx_horner(p, z, 0.0767433941f, 0.0f);
  p = ffx_horner(p, z, -0.0908961743f, 0.0f);
  p = ffx_horner(p, z, 0.111110546f, 0.0f);
  p = ffx_horner(p, z, -0.142857134f, 5.55167201e-9f);
  p = ffx_horner(p, z, 0.200000003f, -3.1521985e-9f);
  p = ffx_horner(p, z, -0.333333343f, 9.93483162e-9f);
  return ffx_normalised(ffx_times(ffx_horner(p, z, 1.0f, 0.0f), t));
}

// The nearest multiple of pi / 4, plus or minus a small arctangent. Relative error at most 2^-43.
// Special cases are those of C's atan2.
FFX_FUNCTION ffloat ff_atan2(ffloat y, ffloat x) {
  const ffloat across = ff_abs(x), up = ff_abs(y);
  const bool steep = ffx_less(across.hi, up.hi), left = ffx_sign_bit(x.hi);
  ffloat t = ff_div(ffx_select(steep, across, up), ffx_select(steep, up, across));
  if (ffx_equal(across.hi, up.hi) && (ffx_equal(up.hi, 0.0f) || ff_isinf(up)))
    t = ff_from_float(ff_isinf(up) ? 1.0f : 0.0f);
  float half_turns = 0.0f;
  if (t.hi > 0.414213562f) {
    t = ff_div(ff_sub_f(t, 1.0f), ff_add_f(t, 1.0f));
    half_turns = 0.25f;
  }
  if (steep) half_turns = 0.5f - half_turns;
  if (left) half_turns = 1.0f - half_turns;
  const ffloat rest = ffx_flip(ffx_small_atan(t), steep != left ? FFX_SIGN : 0u);
  return ffx_flip(ff_add(ff_mul_f(FF_PI, half_turns), rest), ffx_bits(y.hi) & FFX_SIGN);
}

// ---- Integers: exact up to 2^48. Conversions to them truncate and saturate, and NaN gives 0. ----

FFX_FUNCTION ffloat ff_from_int(int n) { return ffx_fast_sum((float)(n & ~0xff), (float)(n & 0xff)); }
FFX_FUNCTION ffloat ff_from_uint(unsigned n) { return ffx_fast_sum((float)(n & ~0xffu), (float)(n & 0xffu)); }

FFX_FUNCTION int ff_to_int(ffloat a) {
  const ffloat whole = ff_floor(ff_abs(a));
  if (ff_isnan(a)) return 0;
  if (ff_ge(whole, ff_from_float(2147483648.0f))) return a.hi < 0.0f ? -0x7fffffff - 1 : 0x7fffffff;
  const int magnitude = (int)((unsigned)whole.hi + (unsigned)(int)whole.lo);
  return a.hi < 0.0f ? -magnitude : magnitude;
}

#ifdef FFX_INT64
FFX_FUNCTION ffloat ff_from_ulong(unsigned FFX_INT64 n) {
  const float top = ffx_mul((float)(unsigned)(n >> 40), 1099511627776.0f);
  const float middle = ffx_mul((float)((unsigned)(n >> 16) & 0xffffffu), 65536.0f);
  return ff_add_f(ffx_fast_sum(top, middle), (float)((unsigned)n & 0xffffu));
}

FFX_FUNCTION ffloat ff_from_long(FFX_INT64 n) {
  const unsigned FFX_INT64 bits = (unsigned FFX_INT64)n;
  return ffx_flip(ff_from_ulong(n < 0 ? 0u - bits : bits), n < 0 ? FFX_SIGN : 0u);
}

FFX_FUNCTION FFX_INT64 ff_to_long(ffloat a) {
  const FFX_INT64 largest = 0x7fffffffffffffff;
  const ffloat whole = ff_floor(ff_abs(a));
  if (ff_isnan(a)) return 0;
  if (ff_ge(whole, ff_from_float(9223372036854775808.0f))) return a.hi < 0.0f ? -largest - 1 : largest;
  const FFX_INT64 magnitude =
      (FFX_INT64)((unsigned FFX_INT64)whole.hi + (unsigned FFX_INT64)(FFX_INT64)whole.lo);
  return a.hi < 0.0f ? -magnitude : magnitude;
}
#endif

// ---- IEEE doubles by their bits, with 32-bit integer operations only ----

// A double as it lies in the memory of a little-endian machine, for devices without 64-bit integers.
typedef struct ff_words {
  unsigned low, high;
} ff_words;

// bits / 2^shift, to the nearest integer or the even one. bits < 2^31; a negative shift must not overflow.
FFX_FUNCTION unsigned ffx_shift_round(unsigned bits, int shift) {
  if (shift <= 0) return bits << -shift;
  if (shift > 31) return 0u;
  return (bits + (1u << (shift - 1)) - 1u + ((bits >> shift) & 1u)) >> shift;
}

// The bits of the float nearest to significand * 2^exponent, which must be below 2^128.
FFX_FUNCTION unsigned ffx_pack(unsigned significand, int exponent) {
  if (significand == 0u) return 0u;
  const int field = ffx_top_bit(significand) + exponent + 126, base = field > 0 ? field : 0;
  return ((unsigned)base << 23) + ffx_shift_round(significand, base - 149 - exponent);
}

// The magnitude of a finite float is significand * 2^(exponent field - 150), with the field at least 1.
FFX_FUNCTION unsigned ffx_significand(unsigned bits) {
  return (bits & 0x007fffffu) | ((bits & FFX_INFINITY) != 0u ? 0x00800000u : 0u);
}

FFX_FUNCTION int ffx_exponent_field(unsigned bits) {
  return (bits & FFX_INFINITY) != 0u ? (int)((bits & FFX_INFINITY) >> 23) : 1;
}

// `hi` is what a cast to float would give: a double beyond float's range becomes an infinity or a zero of
// its sign. Relative error at most 2^-48.
FFX_FUNCTION ffloat ff_from_words(ff_words d) {
  const unsigned sign = d.high & FFX_SIGN, rest = d.low & 0x1fffffffu;
  const unsigned top = 0x00800000u | ((d.high & 0x000fffffu) << 3) | (d.low >> 29);
  const int exponent = (int)((d.high >> 20) & 0x7ffu) - 1023;
  if (exponent == 1024 && (top != 0x00800000u || rest != 0u)) return ff_from_float(ffx_float(sign | FFX_NAN));
  if (exponent < -126)
    return ff_from_float(
        ffx_float(sign | ffx_pack((top << 2) | (rest >> 27) | (rest << 5 != 0u), exponent - 25)));

  const unsigned up = rest + (top & 1u) > 0x10000000u ? 1u : 0u;
  const unsigned hi = ((unsigned)(exponent + 126) << 23) + top + up;
  if (exponent > 127 || hi == FFX_INFINITY) return ff_from_float(ffx_float(sign | FFX_INFINITY));
  // Beside an odd `hi`, `lo` must not round up to half an ulp: that value has another pair already.
  const unsigned lo = ffx_pack(up != 0u ? 0x20000000u - rest : rest, exponent - 52);
  const unsigned tie = hi & (lo != 0u && lo == ffx_pack(1u, exponent - 24) ? 1u : 0u);
  return ff_make(ffx_float(sign | hi), ffx_float((sign ^ (up << 31)) | (lo - tie)));
}

// The double nearest to hi + lo. Widening `hi` is exact, and `lo` then moves it by a whole number of ulps.
FFX_FUNCTION ff_words ff_to_words(ffloat a) {
  const unsigned hi = ffx_bits(a.hi), lo = ffx_bits(a.lo);
  ff_words d = {0u, hi & FFX_SIGN};
  if (!ff_isfinite(a)) d.high |= ff_isnan(a) ? 0x7ff80000u : 0x7ff00000u;
  if (!ff_isfinite(a) || hi * 2u == 0u) return d;

  const int shift = 23 - ffx_top_bit(ffx_significand(hi)), field = ffx_exponent_field(hi) - shift;
  const unsigned fraction = (ffx_significand(hi) << shift) & 0x007fffffu;
  const bool down = (hi ^ lo) >= FFX_SIGN;
  const int finer = down && fraction == 0u ? 1 : 0;  // below a power of two, ulps are half the size
  const int gap = field - ffx_exponent_field(lo) - 29 - finer;
  const unsigned ulps = ffx_shift_round(ffx_significand(lo), gap > -31 ? gap : -31), wide = fraction << 29;
  d.low = down ? wide - ulps : wide + ulps;
  d.high |= ((unsigned)(field + 896) << 20) | (fraction >> 3);
  if (down && d.low > wide) --d.high;
  if (!down && d.low < wide) ++d.high;
  return d;
}

#ifdef FFX_INT64
FFX_FUNCTION ffloat ff_from_bits(unsigned FFX_INT64 bits) {
  const ff_words d = {(unsigned)bits, (unsigned)(bits >> 32)};
  return ff_from_words(d);
}

FFX_FUNCTION unsigned FFX_INT64 ff_to_bits(ffloat a) {
  const ff_words d = ff_to_words(a);
  return ((unsigned FFX_INT64)d.high << 32) | d.low;
}
#endif

#ifdef FFX_OPENCL

// Macros, so that the header needs no extension and only a kernel that uses them does.
#if defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(__opencl_c_fp64)
#define ff_from_double(x) ff_from_bits(as_ulong((double)(x)))
#define ff_to_double(a) as_double(ff_to_bits(a))
#endif

#else

// These only move bits, so they cost no FP64 instruction.
FFX_FUNCTION ffloat ff_from_double(double x) {
#ifdef FFX_CUDA
  return ff_from_bits((unsigned long long)__double_as_longlong(x));
#else
  unsigned long long bits;
  memcpy(&bits, &x, sizeof bits);
  return ff_from_bits(bits);
#endif
}

FFX_FUNCTION double ff_to_double(ffloat a) {
  const unsigned long long bits = ff_to_bits(a);
#ifdef FFX_CUDA
  return __longlong_as_double((long long)bits);
#else
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
#endif
}

// ---- C++ operators ----

FFX_MEMBER inline ffloat::ffloat(double value) : ffloat(ff_from_double(value)) {}
FFX_MEMBER inline ffloat::operator double() const { return ff_to_double(*this); }

template <class Integer, class>
FFX_MEMBER inline ffloat::ffloat(Integer value)
    : ffloat(sizeof value < sizeof(int) || (sizeof value == sizeof(int) && value < Integer(1))
                 ? ff_from_int((int)value)
             : sizeof value == sizeof(int) ? ff_from_uint((unsigned)value)
             : value < Integer(1)          ? ff_from_long((long long)value)
                                           : ff_from_ulong((unsigned long long)value)) {}

// The cheaper forms take only a true float. A double or an integer becomes an ffloat, and keeps its digits.
template <class>
struct ffx_if_float {};
template <>
struct ffx_if_float<float> {
  using result = ffloat;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are operators
#define FFX_ARITHMETIC(op, function, float_on_left)                                  \
  FFX_FUNCTION ffloat operator op(ffloat a, ffloat b) { return function(a, b); }     \
  template <class Float>                                                             \
  FFX_FUNCTION typename ffx_if_float<Float>::result operator op(ffloat a, Float b) { \
    return function##_f(a, b);                                                       \
  }                                                                                  \
  template <class Float>                                                             \
  FFX_FUNCTION typename ffx_if_float<Float>::result operator op(Float a, ffloat b) { \
    return float_on_left;                                                            \
  }                                                                                  \
  template <class Operand>                                                           \
  FFX_FUNCTION ffloat& operator op## = (ffloat & a, Operand b) {                     \
    return a = a op b;                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

FFX_ARITHMETIC(+, ff_add, ff_add_f(b, a))
FFX_ARITHMETIC(-, ff_sub, ff_add_f(ff_neg(b), a))
FFX_ARITHMETIC(*, ff_mul, ff_mul_f(b, a))
FFX_ARITHMETIC(/, ff_div, ff_div(ff_from_float(a), b))

FFX_FUNCTION ffloat operator+(ffloat a) { return a; }
FFX_FUNCTION ffloat operator-(ffloat a) { return ff_neg(a); }
FFX_FUNCTION bool operator==(ffloat a, ffloat b) { return ff_eq(a, b); }
FFX_FUNCTION bool operator!=(ffloat a, ffloat b) { return ff_ne(a, b); }
FFX_FUNCTION bool operator<(ffloat a, ffloat b) { return ff_lt(a, b); }
FFX_FUNCTION bool operator<=(ffloat a, ffloat b) { return ff_le(a, b); }
FFX_FUNCTION bool operator>(ffloat a, ffloat b) { return ff_gt(a, b); }
FFX_FUNCTION bool operator>=(ffloat a, ffloat b) { return ff_ge(a, b); }

#endif

// ---- Self-test ----

#define FF_BROKEN_SUMS 1         // the compiler regroups sums: define FF_VOLATILE
#define FF_BROKEN_PRODUCTS 2     // it fuses products, or its fma is not fused: FF_VOLATILE, or FF_HAS_FMA=0
#define FF_BROKEN_FUNCTIONS 4    // division, roots or an elementary function missed its bound
#define FF_FLUSHES_SUBNORMALS 8  // not broken, but the error bounds hold only from 2^-76

// Whether `a` is within 2^-42 of (hi, lo).
FFX_FUNCTION bool ffx_matches(ffloat a, float hi, float lo) {
  return ffx_bits(a.hi) == ffx_bits(hi) && ffx_abs(a.lo - lo) <= ffx_abs(hi) * 2.3e-13f;
}

// Returns 0 if this compiler, with these flags, keeps the header right; otherwise a sum of the flags above.
// `one` must be 1.0f, and come from outside the kernel, so that the compiler cannot work the answers out.
FFX_FUNCTION int ff_self_test(float one) {
  const ffloat pi = ffx_scale(FF_PI, one), e = ffx_scale(FF_E, one);
  int flags = 0;
  if (!ffx_matches(ff_add(pi, e), 5.85987425f, 2.33544199e-7f) ||
      !ffx_matches(ff_sub(pi, ff_make(pi.hi, 1e-20f)), FF_PI.lo, -1e-20f))
    flags |= FF_BROKEN_SUMS;
  if (!ffx_matches(ff_mul(pi, e), 8.53973389f, 3.35954837e-7f) ||
      !ffx_matches(ff_add_f(e, pi.hi * 1.7f), 8.05898952f, 8.25484037e-8f) ||
      !ffx_matches(ff_fma(pi, e, ff_from_float(-8.5f)), 0.039734222f, 6.78708867e-10f))
    flags |= FF_BROKEN_PRODUCTS;
  if (!ffx_matches(ff_div(pi, e), 1.15572739f, -3.66836872e-8f) ||
      !ffx_matches(ff_sqrt(pi), 1.7724539f, -5.32463993e-8f) ||
      !ffx_matches(ff_rsqrt(pi), 0.564189613f, -2.93176914e-8f) ||
      !ffx_matches(ff_sin(e), 0.410781294f, -3.60453112e-9f) ||
      !ffx_matches(ff_exp(pi), 23.1406918f, 8.755772e-7f) ||
      !ffx_matches(ff_log(pi), 1.14472985f, 3.31730092e-8f) ||
      !ffx_matches(ff_cos(e), -0.911733925f, 1.05555937e-8f))
    flags |= FF_BROKEN_FUNCTIONS;
  if (ffx_bits(ffx_mul(ffx_mul(one, ffx_power_of_two(-100)), ffx_mul(one, ffx_power_of_two(-40)))) == 0u)
    flags |= FF_FLUSHES_SUBNORMALS;
  return flags;
}

#if defined(FF_SELF_TEST) && defined(FFX_OPENCL)
__kernel void ff_self_test_kernel(float one, __global int* flags) { *flags = ff_self_test(one); }
#elif defined(FF_SELF_TEST) && defined(__CUDACC__)
// NOLINTNEXTLINE(misc-definitions-in-headers): only one file defines FF_SELF_TEST
extern "C" __global__ void ff_self_test_kernel(float one, int* flags) { *flags = ff_self_test(one); }
#endif

#endif  // KERNFIT_FF_H
