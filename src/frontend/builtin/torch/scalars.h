// The element types of tensors. Their constructors, conversions and operators are exactly PyTorch's, since
// these decide which precision an expression is computed in.
#pragma once

#include <climits>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "macros.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#define __KERNFIT_NARROW_MEMBERS(T, Bits)                                   \
  Bits x;                                                                   \
  struct from_bits_t {};                                                    \
  C10_HOST_DEVICE static constexpr from_bits_t from_bits() { return {}; }   \
  T() = default;                                                            \
  C10_HOST_DEVICE constexpr T(Bits bits, from_bits_t) : x(bits) {}          \
  C10_HOST_DEVICE T(float value);                                           \
  C10_HOST_DEVICE operator float() const;

#define __KERNFIT_NARROW_OPERATOR(T, op)                     \
  C10_HOST_DEVICE T operator op(const T&, const T&);         \
  C10_HOST_DEVICE T& operator op##=(T&, const T&);           \
  C10_HOST_DEVICE float operator op(T, float);               \
  C10_HOST_DEVICE float operator op(float, T);               \
  C10_HOST_DEVICE float& operator op##=(float&, const T&);   \
  C10_HOST_DEVICE double operator op(T, double);             \
  C10_HOST_DEVICE double operator op(double, T);             \
  C10_HOST_DEVICE T operator op(T, int);                     \
  C10_HOST_DEVICE T operator op(int, T);                     \
  C10_HOST_DEVICE T operator op(T, int64_t);                 \
  C10_HOST_DEVICE T operator op(int64_t, T);

#define __KERNFIT_NARROW_OPERATORS(T)                               \
  __KERNFIT_NARROW_OPERATOR(T, +) __KERNFIT_NARROW_OPERATOR(T, -)   \
  __KERNFIT_NARROW_OPERATOR(T, *) __KERNFIT_NARROW_OPERATOR(T, /)   \
  C10_HOST_DEVICE T operator-(const T&);

#define __KERNFIT_FLOAT8(T)                                                                      \
  struct T { __KERNFIT_NARROW_MEMBERS(T, uint8_t) C10_HOST_DEVICE bool isnan() const; };         \
  __KERNFIT_NARROW_OPERATORS(T)

namespace c10 {

struct alignas(2) Half {
  __KERNFIT_NARROW_MEMBERS(Half, unsigned short)
#ifdef __CUDACC__
  C10_HOST_DEVICE Half(const __half& value);
  C10_HOST_DEVICE operator __half() const;
#endif
};
__KERNFIT_NARROW_OPERATORS(Half)

struct alignas(2) BFloat16 {
  __KERNFIT_NARROW_MEMBERS(BFloat16, unsigned short)
#ifdef __CUDACC__
  C10_HOST_DEVICE BFloat16(const __nv_bfloat16& value);
  C10_HOST_DEVICE explicit operator __nv_bfloat16() const;
#endif
};
__KERNFIT_NARROW_OPERATORS(BFloat16)
C10_DEVICE Half __ldg(const Half*);
C10_DEVICE BFloat16 __ldg(const BFloat16*);
C10_HOST_DEVICE bool operator<(BFloat16&, BFloat16&);
C10_HOST_DEVICE bool operator>(BFloat16&, BFloat16&);

__KERNFIT_FLOAT8(Float8_e4m3fn)
__KERNFIT_FLOAT8(Float8_e4m3fnuz)
__KERNFIT_FLOAT8(Float8_e5m2)
__KERNFIT_FLOAT8(Float8_e5m2fnuz)
struct Float8_e8m0fnu { __KERNFIT_NARROW_MEMBERS(Float8_e8m0fnu, uint8_t) };
struct Float4_e2m1fn_x2 { uint8_t val_; };
struct qint8 { using underlying = int8_t; underlying val_; };
struct quint8 { using underlying = uint8_t; underlying val_; };
struct qint32 { using underlying = int32_t; underlying val_; };

template <class T> constexpr bool is_reduced_floating_point_v = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <class T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;
  T real_ = T(0), imag_ = T(0);

  complex() = default;
  C10_HOST_DEVICE constexpr complex(const T& re, const T& im = T()) : real_(re), imag_(im) {}
  template <class U> C10_HOST_DEVICE explicit complex(const complex<U>&);
  C10_HOST_DEVICE explicit operator bool() const;
  C10_HOST_DEVICE T real() const, imag() const;
  C10_HOST_DEVICE void real(T), imag(T);
  C10_HOST_DEVICE complex &operator=(T), &operator+=(T), &operator-=(T), &operator*=(T), &operator/=(T);
  template <class U> C10_HOST_DEVICE complex& operator=(const complex<U>&);
  template <class U> C10_HOST_DEVICE complex& operator+=(const complex<U>&);
  template <class U> C10_HOST_DEVICE complex& operator-=(const complex<U>&);
  template <class U> C10_HOST_DEVICE complex& operator*=(const complex<U>&);
  template <class U> C10_HOST_DEVICE complex& operator/=(const complex<U>&);
};

template <class T, class U> using __if_real_or_integer = std::enable_if_t<std::is_same_v<T, U> || std::is_integral_v<U>, int>;
#define __KERNFIT_COMPLEX_OPERATOR(Result, op)                                                                         \
  template <class T> C10_HOST_DEVICE Result operator op(const complex<T>&, const complex<T>&);                         \
  template <class T, class U, __if_real_or_integer<T, U> = 0> C10_HOST_DEVICE Result operator op(const complex<T>&, const U&); \
  template <class T, class U, __if_real_or_integer<T, U> = 0> C10_HOST_DEVICE Result operator op(const U&, const complex<T>&);
__KERNFIT_COMPLEX_OPERATOR(complex<T>, +) __KERNFIT_COMPLEX_OPERATOR(complex<T>, -)
__KERNFIT_COMPLEX_OPERATOR(complex<T>, *) __KERNFIT_COMPLEX_OPERATOR(complex<T>, /)
__KERNFIT_COMPLEX_OPERATOR(bool, ==) __KERNFIT_COMPLEX_OPERATOR(bool, !=)
template <class T> C10_HOST_DEVICE complex<T> operator-(const complex<T>&);
template <class T> C10_HOST_DEVICE complex<T> polar(const T&, const T& = T());

template <class T> struct is_complex : std::false_type {};
template <class T> struct is_complex<complex<T>> : std::true_type {};
template <class T> struct scalar_value_type { using type = T; };
template <class T> struct scalar_value_type<complex<T>> { using type = T; };
template <class To, class From> C10_HOST_DEVICE To convert(From);
template <class To, class From> C10_HOST_DEVICE To bit_cast(const From&);

#define __KERNFIT_SCALAR_TYPES(_)                                                                              \
  _(uint8_t, Byte) _(int8_t, Char) _(int16_t, Short) _(int, Int) _(int64_t, Long) _(c10::Half, Half)           \
  _(float, Float) _(double, Double) _(c10::complex<c10::Half>, ComplexHalf) _(c10::complex<float>, ComplexFloat) \
  _(c10::complex<double>, ComplexDouble) _(bool, Bool) _(c10::qint8, QInt8) _(c10::quint8, QUInt8)             \
  _(c10::qint32, QInt32) _(c10::BFloat16, BFloat16) _(c10::Float8_e5m2, Float8_e5m2)                           \
  _(c10::Float8_e4m3fn, Float8_e4m3fn) _(c10::Float8_e5m2fnuz, Float8_e5m2fnuz)                                \
  _(c10::Float8_e4m3fnuz, Float8_e4m3fnuz) _(uint16_t, UInt16) _(uint32_t, UInt32) _(uint64_t, UInt64)         \
  _(c10::Float8_e8m0fnu, Float8_e8m0fnu) _(c10::Float4_e2m1fn_x2, Float4_e2m1fn_x2)

#define __KERNFIT_ENUMERATOR(T, Name) Name,
enum class ScalarType : int8_t { __KERNFIT_SCALAR_TYPES(__KERNFIT_ENUMERATOR) Undefined, NumOptions };

template <class T> struct CppTypeToScalarType;
namespace impl {
template <ScalarType> struct ScalarTypeToCPPType;
template <ScalarType kType> using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<kType>::type;
}  // namespace impl
#define __KERNFIT_SCALAR_TYPE(T, Name)                                                                   \
  constexpr ScalarType k##Name = ScalarType::Name;                                                       \
  template <> struct CppTypeToScalarType<T> : std::integral_constant<ScalarType, k##Name> {};            \
  template <> struct impl::ScalarTypeToCPPType<k##Name> { using type = T; static type t; };
__KERNFIT_SCALAR_TYPES(__KERNFIT_SCALAR_TYPE)

const char* toString(ScalarType);
size_t elementSize(ScalarType);
bool isFloatingType(ScalarType), isReducedFloatingType(ScalarType), isFloat8Type(ScalarType),
    isComplexType(ScalarType), isIntegralType(ScalarType, bool = false);
ScalarType promoteTypes(ScalarType, ScalarType), toRealValueType(ScalarType), toComplexType(ScalarType);

}  // namespace c10

namespace at {
using namespace c10;

template <class T> struct OpMathType { using type = T; };
template <class T, bool kOnGpu> struct AccumulateType { using type = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, T>; };
template <> struct AccumulateType<float, false> { using type = double; };
template <> struct AccumulateType<complex<float>, false> { using type = complex<double>; };
#define __KERNFIT_COMPUTED_IN(T, Wider)                                         \
  template <> struct OpMathType<T> { using type = Wider; };                     \
  template <bool kOnGpu> struct AccumulateType<T, kOnGpu> { using type = Wider; };
__KERNFIT_COMPUTED_IN(Half, float) __KERNFIT_COMPUTED_IN(BFloat16, float)
__KERNFIT_COMPUTED_IN(Float8_e4m3fn, float) __KERNFIT_COMPUTED_IN(Float8_e4m3fnuz, float)
__KERNFIT_COMPUTED_IN(Float8_e5m2, float) __KERNFIT_COMPUTED_IN(Float8_e5m2fnuz, float)
__KERNFIT_COMPUTED_IN(complex<Half>, complex<float>)
#ifdef __CUDACC__
template <> struct AccumulateType<__half, true> { using type = float; };
#endif
template <class T> using opmath_type = typename OpMathType<T>::type;
template <class T, bool kOnGpu> using acc_type = typename AccumulateType<T, kOnGpu>::type;
ScalarType toOpMathType(ScalarType), toAccumulateType(ScalarType, bool);

template <class T> struct numeric_limits { C10_HOST_DEVICE static T lowest(), max(), lower_bound(), upper_bound(); };
template <class T> C10_HOST_DEVICE bool _isnan(T);
template <class T> C10_HOST_DEVICE bool _isinf(T);
template <class T> C10_HOST_DEVICE T ceil_div(T, T);
template <class T> C10_HOST_DEVICE T round_up(T, T);
}  // namespace at

#define __KERNFIT_COMPLEX_FUNCTION(name)                                                              \
  namespace c10_complex_math { template <class T> C10_HOST_DEVICE c10::complex<T> name(const c10::complex<T>&); } \
  using c10_complex_math::name;                                                                       \
  namespace std { using c10_complex_math::name; }
__KERNFIT_COMPLEX_FUNCTION(exp) __KERNFIT_COMPLEX_FUNCTION(log) __KERNFIT_COMPLEX_FUNCTION(sqrt)
__KERNFIT_COMPLEX_FUNCTION(sin) __KERNFIT_COMPLEX_FUNCTION(cos) __KERNFIT_COMPLEX_FUNCTION(tanh)

namespace std {

template <class T> C10_HOST_DEVICE T real(const c10::complex<T>&);
template <class T> C10_HOST_DEVICE T imag(const c10::complex<T>&);
template <class T> C10_HOST_DEVICE T abs(const c10::complex<T>&);
template <class T> C10_HOST_DEVICE T arg(const c10::complex<T>&);
template <class T> C10_HOST_DEVICE T norm(const c10::complex<T>&);
template <class T> C10_HOST_DEVICE c10::complex<T> conj(const c10::complex<T>&);

// The bits of the least normal number, the greatest, epsilon, infinity and NaN, and the sign bit.
#define __KERNFIT_LIMITS(T, kDigits, kMin, kMax, kEpsilon, kInfinity, kNan, kSign)                 \
  template <> struct numeric_limits<T> {                                                           \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false, \
                          has_infinity = kInfinity != 0, has_quiet_NaN = true;                     \
    static constexpr int digits = kDigits, radix = 2;                                              \
    static constexpr T min() { return {kMin, T::from_bits()}; }                                    \
    static constexpr T max() { return {kMax, T::from_bits()}; }                                    \
    static constexpr T lowest() { return {kMax | kSign, T::from_bits()}; }                         \
    static constexpr T epsilon() { return {kEpsilon, T::from_bits()}; }                            \
    static constexpr T infinity() { return {kInfinity, T::from_bits()}; }                          \
    static constexpr T quiet_NaN() { return {kNan, T::from_bits()}; }                              \
    static constexpr T denorm_min() { return {1, T::from_bits()}; }                                \
  };
__KERNFIT_LIMITS(c10::Half, 11, 0x0400, 0x7BFF, 0x1400, 0x7C00, 0x7E00, 0x8000)
__KERNFIT_LIMITS(c10::BFloat16, 8, 0x0080, 0x7F7F, 0x3C00, 0x7F80, 0x7FC0, 0x8000)
__KERNFIT_LIMITS(c10::Float8_e4m3fn, 4, 0x08, 0x7E, 0x20, 0, 0x7F, 0x80)
__KERNFIT_LIMITS(c10::Float8_e4m3fnuz, 4, 0x08, 0x7F, 0x28, 0, 0x80, 0x80)
__KERNFIT_LIMITS(c10::Float8_e5m2, 3, 0x04, 0x7B, 0x34, 0x7C, 0x7F, 0x80)
__KERNFIT_LIMITS(c10::Float8_e5m2fnuz, 3, 0x04, 0x7F, 0x34, 0, 0x80, 0x80)

}  // namespace std
