#include "precision/fixtures/half_overflow.cu"
#include "trial.h"

bool holds(float value) { return std::isfinite(value) && value != 0; }

// Whether the constant that `limits` stores there is still finite and not zero.
Trial limit(const char* name, Verdict verdict, int index) {
  return {name, verdict, [=] {
            return holds(result_of(std::vector<__half>(8), [](__half* y) { limits<<<1, 1>>>(y); }).at(index));
          }};
}

// The same for `intrinsics`, with its three arrays in one.
template <class Type>
Trial intrinsic(const char* name, Verdict verdict, int index) {
  return {name, verdict, [=] {
            return holds(result_of(std::vector<Type>(16, Type(0.0f)), [](Type* p) {
                           intrinsics<<<1, 1>>>(
                               reinterpret_cast<__half*>(p), reinterpret_cast<__half2*>(p + 6),
                               reinterpret_cast<__nv_bfloat16*>(p + 8), reinterpret_cast<bool*>(p + 10));
                         }).at(index));
          }};
}

Trial argument(const char* name, Verdict verdict, float epsilon) {
  return {name, verdict, [=] {
            const std::vector zeros(8, __half(0.0f));
            return holds(result_of(zeros, [=](__half* y) { passed<<<1, 1>>>(y, epsilon); }).at(0));
          }};
}

std::vector<Trial> trials() {
  return {
      intrinsic<__half>("mask", reported, 0),
      intrinsic<__half>("epsilon", reported, 1),
      intrinsic<__half>("macro", reported, 2),
      intrinsic<__half>("assigned", reported, 3),
      intrinsic<__half>("through_a_float", reported, 4),
      intrinsic<__half>("pair", reported, 6),
      intrinsic<__nv_bfloat16>("bfloat16_mask", silent, 8),
      intrinsic<__nv_bfloat16>("bfloat16_epsilon", silent, 9),
      limit("largest", silent, 0),
      limit("past_largest", reported, 1),
      limit("smallest", silent, 2),
      limit("past_smallest", reported, 3),
      limit("towards_zero", silent, 6),
      argument("usual_argument", silent, 1e-4f),
      argument("tiny_argument", reported, 1e-12f),
  };
}
