// Arithmetic on CUDA's vector types, as cutil_math.h and helper_math.h gave it. NVIDIA's toolkits no longer
// include either.
//
// Written by `kernfit port`. This file is yours to change, and carries no licence terms.
#ifndef SDK_MATH_H
#define SDK_MATH_H

#include <cuda_runtime.h>
#include <math.h>

typedef unsigned int uint;
typedef unsigned short ushort;

#define SDK_FUNCTION inline __host__ __device__

// SDK_EACH3(f, g) is f(x, g), f(y, g), f(z, g).
#define SDK_EACH2(f, g) f(x, g), f(y, g)
#define SDK_EACH3(f, g) SDK_EACH2(f, g), f(z, g)
#define SDK_EACH4(f, g) SDK_EACH3(f, g), f(w, g)
#define SDK_BOTH(part, op) a.part op b.part
#define SDK_LEFT(part, op) a.part op b
#define SDK_RIGHT(part, op) a op b.part
#define SDK_UNARY(part, f) f(a.part)
#define SDK_BINARY(part, f) f(a.part, b.part)
#define SDK_SAME(part, value) value
#define SDK_PICK(part, op) a.part op b.part ? a.part : b.part
#define SDK_CLAMP(part, unused) clamp(v.part, a.part, b.part)

#define SDK_OPERATOR(T, N, op, assign)                                                             \
  SDK_FUNCTION T##N operator op(T##N a, T##N b) { return make_##T##N(SDK_EACH##N(SDK_BOTH, op)); } \
  SDK_FUNCTION T##N operator op(T##N a, T b) { return make_##T##N(SDK_EACH##N(SDK_LEFT, op)); }    \
  SDK_FUNCTION T##N operator op(T a, T##N b) { return make_##T##N(SDK_EACH##N(SDK_RIGHT, op)); }   \
  SDK_FUNCTION void operator assign(T##N& a, T##N b) { a = a op b; }                               \
  SDK_FUNCTION void operator assign(T##N& a, T b) { a = a op b; }

#define SDK_VECTOR(T, N, U, V)                                                                      \
  SDK_FUNCTION T##N make_##T##N(T s) { return make_##T##N(SDK_EACH##N(SDK_SAME, s)); }              \
  SDK_FUNCTION T##N make_##T##N(U##N a) { return make_##T##N(SDK_EACH##N(SDK_UNARY, T)); }          \
  SDK_FUNCTION T##N make_##T##N(V##N a) { return make_##T##N(SDK_EACH##N(SDK_UNARY, T)); }          \
  SDK_OPERATOR(T, N, +, +=)                                                                         \
  SDK_OPERATOR(T, N, -, -=)                                                                         \
  SDK_OPERATOR(T, N, *, *=)                                                                         \
  SDK_OPERATOR(T, N, /, /=)                                                                         \
  SDK_FUNCTION T##N operator-(T##N a) { return make_##T##N(SDK_EACH##N(SDK_UNARY, -)); }            \
  SDK_FUNCTION T##N clamp(T##N v, T##N a, T##N b) { return make_##T##N(SDK_EACH##N(SDK_CLAMP, )); } \
  SDK_FUNCTION T##N clamp(T##N v, T a, T b) { return clamp(v, make_##T##N(a), make_##T##N(b)); }

#define SDK_VECTORS(T, U, V)                                                               \
  SDK_VECTOR(T, 2, U, V)                                                                   \
  SDK_VECTOR(T, 3, U, V)                                                                   \
  SDK_VECTOR(T, 4, U, V)                                                                   \
  SDK_FUNCTION T##2 make_##T##2(T##3 a) { return make_##T##2(a.x, a.y); }                  \
  SDK_FUNCTION T##3 make_##T##3(T##4 a) { return make_##T##3(a.x, a.y, a.z); }             \
  SDK_FUNCTION T##3 make_##T##3(T##2 a, T z = 0) { return make_##T##3(a.x, a.y, z); }      \
  SDK_FUNCTION T##4 make_##T##4(T##3 a, T w = 0) { return make_##T##4(a.x, a.y, a.z, w); } \
  SDK_FUNCTION T dot(T##2 a, T##2 b) { return a.x * b.x + a.y * b.y; }                     \
  SDK_FUNCTION T dot(T##3 a, T##3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }         \
  SDK_FUNCTION T dot(T##4 a, T##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

SDK_FUNCTION float clamp(float v, float a, float b) { return fmaxf(a, fminf(v, b)); }
SDK_FUNCTION int clamp(int v, int a, int b) { return (v < b ? v : b) > a ? (v < b ? v : b) : a; }
SDK_FUNCTION uint clamp(uint v, uint a, uint b) { return (v < b ? v : b) > a ? (v < b ? v : b) : a; }
SDK_VECTORS(float, int, uint)
SDK_VECTORS(int, uint, float)
SDK_VECTORS(uint, int, float)

#if __cplusplus < 202002L
SDK_FUNCTION float lerp(float a, float b, float t) { return a + t * (b - a); }
#endif
SDK_FUNCTION float fracf(float a) { return a - floorf(a); }
SDK_FUNCTION float smoothstep(float a, float b, float x) {
  const float t = clamp((x - a) / (b - a), 0.0f, 1.0f);
  return t * t * (3.0f - 2.0f * t);
}
SDK_FUNCTION float sdkInverseRoot(float a) {
#ifdef __CUDACC__
  return rsqrtf(a);
#else
  return 1.0f / sqrtf(a);
#endif
}

#define SDK_FUNCTIONS(N)                                                                             \
  SDK_FUNCTION float##N fminf(float##N a, float##N b) {                                              \
    return make_float##N(SDK_EACH##N(SDK_BINARY, fminf));                                            \
  }                                                                                                  \
  SDK_FUNCTION float##N fmaxf(float##N a, float##N b) {                                              \
    return make_float##N(SDK_EACH##N(SDK_BINARY, fmaxf));                                            \
  }                                                                                                  \
  SDK_FUNCTION float##N fmodf(float##N a, float##N b) {                                              \
    return make_float##N(SDK_EACH##N(SDK_BINARY, fmodf));                                            \
  }                                                                                                  \
  SDK_FUNCTION float##N floorf(float##N a) { return make_float##N(SDK_EACH##N(SDK_UNARY, floorf)); } \
  SDK_FUNCTION float##N floor(float##N a) { return floorf(a); }                                      \
  SDK_FUNCTION float##N fracf(float##N a) { return a - floorf(a); }                                  \
  SDK_FUNCTION float##N fabs(float##N a) { return make_float##N(SDK_EACH##N(SDK_UNARY, fabsf)); }    \
  SDK_FUNCTION float##N lerp(float##N a, float##N b, float t) { return a + t * (b - a); }            \
  SDK_FUNCTION float length(float##N a) { return sqrtf(dot(a, a)); }                                 \
  SDK_FUNCTION float##N normalize(float##N a) { return a * sdkInverseRoot(dot(a, a)); }              \
  SDK_FUNCTION float##N smoothstep(float##N a, float##N b, float##N x) {                             \
    const float##N t = clamp((x - a) / (b - a), 0.0f, 1.0f);                                         \
    return t * t * (3.0f - 2.0f * t);                                                                \
  }                                                                                                  \
  SDK_FUNCTION int##N(min)(int##N a, int##N b) { return make_int##N(SDK_EACH##N(SDK_PICK, <)); }     \
  SDK_FUNCTION int##N(max)(int##N a, int##N b) { return make_int##N(SDK_EACH##N(SDK_PICK, >)); }     \
  SDK_FUNCTION uint##N(min)(uint##N a, uint##N b) { return make_uint##N(SDK_EACH##N(SDK_PICK, <)); } \
  SDK_FUNCTION uint##N(max)(uint##N a, uint##N b) { return make_uint##N(SDK_EACH##N(SDK_PICK, >)); } \
  SDK_FUNCTION int##N abs(int##N a) { return (max)(a, -a); }
SDK_FUNCTIONS(2)
SDK_FUNCTIONS(3)
SDK_FUNCTIONS(4)

SDK_FUNCTION float3 cross(float3 a, float3 b) {
  return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
SDK_FUNCTION float3 reflect(float3 ray, float3 normal) { return ray - 2.0f * normal * dot(normal, ray); }

#endif
