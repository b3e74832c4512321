// The dispatch macros. As in PyTorch, the body is expanded once for each type, with `scalar_t` naming it.
#pragma once

#include "scalars.h"

namespace at { struct DeprecatedTypeProperties; }
namespace detail {
at::ScalarType scalar_type(at::ScalarType);
// Removed in PyTorch 2.6: `AT_DISPATCH_...(x.type(), ...)`.
at::ScalarType scalar_type(const at::DeprecatedTypeProperties&);
template <at::ScalarType... kTypes, class Body>
auto for_each_scalar_type(at::ScalarType, const Body& body) { return (body(c10::impl::ScalarTypeToCPPType<kTypes>()), ...); }
}  // namespace detail

#define AT_PRIVATE_CASE_TYPE_USING_HINT(kType, Name, ...) \
  case kType: { using Name [[maybe_unused]] = c10::impl::ScalarTypeToCPPTypeT<kType>; return __VA_ARGS__(); }
#define AT_DISPATCH_CASE(kType, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(kType, scalar_t, __VA_ARGS__)
#define AT_DISPATCH_SWITCH(type, name, ...)                           \
  [&] {                                                               \
    const auto& the_type = type;                                      \
    constexpr const char* at_dispatch_name = name;                    \
    at::ScalarType _st = ::detail::scalar_type(the_type);             \
    switch (_st) {                                                    \
      __VA_ARGS__                                                     \
      default: ::c10::detail::torchCheckFail(at_dispatch_name);       \
    }                                                                 \
  }()
#define THO_DISPATCH_CASE AT_DISPATCH_CASE
#define THO_DISPATCH_SWITCH AT_DISPATCH_SWITCH

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) AT_DISPATCH_CASE(at::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...) AT_DISPATCH_CASE(at::kComplexDouble, __VA_ARGS__) AT_DISPATCH_CASE(at::kComplexFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                                  \
  AT_DISPATCH_CASE(at::kByte, __VA_ARGS__) AT_DISPATCH_CASE(at::kChar, __VA_ARGS__) AT_DISPATCH_CASE(at::kInt, __VA_ARGS__) \
  AT_DISPATCH_CASE(at::kLong, __VA_ARGS__) AT_DISPATCH_CASE(at::kShort, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)

// The cases of a set of types, and of so many more.
#define __KERNFIT_CASES1(SET, a, ...) SET(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__)
#define __KERNFIT_CASES2(SET, a, b, ...) __KERNFIT_CASES1(SET, a, __VA_ARGS__) AT_DISPATCH_CASE(b, __VA_ARGS__)
#define __KERNFIT_CASES3(SET, a, b, c, ...) __KERNFIT_CASES2(SET, a, b, __VA_ARGS__) AT_DISPATCH_CASE(c, __VA_ARGS__)
#define __KERNFIT_CASES4(SET, a, b, c, d, ...) __KERNFIT_CASES3(SET, a, b, c, __VA_ARGS__) AT_DISPATCH_CASE(d, __VA_ARGS__)
#define __KERNFIT_DISPATCH(SET, type, name, ...) AT_DISPATCH_SWITCH(type, name, AT_DISPATCH_CASE_##SET(__VA_ARGS__))
#define __KERNFIT_DISPATCH1(SET, a, type, name, ...) AT_DISPATCH_SWITCH(type, name, __KERNFIT_CASES1(AT_DISPATCH_CASE_##SET, a, __VA_ARGS__))
#define __KERNFIT_DISPATCH2(SET, a, b, type, name, ...) AT_DISPATCH_SWITCH(type, name, __KERNFIT_CASES2(AT_DISPATCH_CASE_##SET, a, b, __VA_ARGS__))
#define __KERNFIT_DISPATCH3(SET, a, b, c, type, name, ...) AT_DISPATCH_SWITCH(type, name, __KERNFIT_CASES3(AT_DISPATCH_CASE_##SET, a, b, c, __VA_ARGS__))
#define __KERNFIT_DISPATCH4(SET, a, b, c, d, type, name, ...) AT_DISPATCH_SWITCH(type, name, __KERNFIT_CASES4(AT_DISPATCH_CASE_##SET, a, b, c, d, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) __KERNFIT_DISPATCH(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) __KERNFIT_DISPATCH1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) __KERNFIT_DISPATCH2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) __KERNFIT_DISPATCH3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND4(...) __KERNFIT_DISPATCH4(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) __KERNFIT_DISPATCH(FLOATING_TYPES_AND_HALF, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) __KERNFIT_DISPATCH(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES(...) __KERNFIT_DISPATCH(COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES_AND(...) __KERNFIT_DISPATCH1(COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(...) __KERNFIT_DISPATCH(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(...) __KERNFIT_DISPATCH1(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(...) __KERNFIT_DISPATCH2(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND3(...) __KERNFIT_DISPATCH3(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND4(...) __KERNFIT_DISPATCH4(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __KERNFIT_DISPATCH(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) __KERNFIT_DISPATCH1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __KERNFIT_DISPATCH(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) __KERNFIT_DISPATCH1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) __KERNFIT_DISPATCH2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) __KERNFIT_DISPATCH3(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(...) __KERNFIT_DISPATCH(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(...) __KERNFIT_DISPATCH1(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(...) __KERNFIT_DISPATCH2(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(...) __KERNFIT_DISPATCH3(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND4(...) __KERNFIT_DISPATCH4(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND(...) __KERNFIT_CASES1(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND2(...) __KERNFIT_CASES2(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND3(...) __KERNFIT_CASES3(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES_AND(...) __KERNFIT_CASES1(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND(...) __KERNFIT_CASES1(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND2(...) __KERNFIT_CASES2(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND3(...) __KERNFIT_CASES3(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(type, name, ...)                                          \
  AT_DISPATCH_SWITCH(type, name, AT_PRIVATE_CASE_TYPE_USING_HINT(at::kInt, index_t, __VA_ARGS__) \
                                 AT_PRIVATE_CASE_TYPE_USING_HINT(at::kLong, index_t, __VA_ARGS__))

// The second version takes its types as a list of any length.
#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(types) types
#define AT_FLOATING_TYPES at::kDouble, at::kFloat
#define AT_COMPLEX_TYPES at::kComplexDouble, at::kComplexFloat
#define AT_INTEGRAL_TYPES at::kByte, at::kChar, at::kInt, at::kLong, at::kShort
#define AT_BAREBONES_UNSIGNED_TYPES at::kUInt16, at::kUInt32, at::kUInt64
#define AT_INTEGRAL_TYPES_V2 AT_INTEGRAL_TYPES, AT_BAREBONES_UNSIGNED_TYPES
#define AT_FLOAT8_TYPES at::kFloat8_e5m2, at::kFloat8_e5m2fnuz, at::kFloat8_e4m3fn, at::kFloat8_e4m3fnuz, at::kFloat8_e8m0fnu
#define AT_ALL_TYPES AT_INTEGRAL_TYPES, AT_FLOATING_TYPES
#define AT_ALL_TYPES_AND_COMPLEX AT_ALL_TYPES, AT_COMPLEX_TYPES
#define AT_DISPATCH_V2(scalar_type, name, body, ...)                                         \
  ::detail::for_each_scalar_type<__VA_ARGS__>(scalar_type, [&](auto __kernfit_type) {        \
    using scalar_t [[maybe_unused]] = typename decltype(__kernfit_type)::type;               \
    return body();                                                                           \
  })
#define THO_DISPATCH_V2 AT_DISPATCH_V2
