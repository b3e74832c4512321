#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace kernfit::numerics {

// clang-format off
enum class Op {
  input, constant,
  copy,  // the operand, as it is read from a variable that was declared double
  negate, add, subtract, multiply, divide,
  less, less_equal, greater, greater_equal, equal, not_equal,
  select,  // condition, then, else
  to_integer,
  fabs, fmin, fmax, copysign, floor, ceil, trunc, round, rint, nearbyint, fmod, remainder,
  fma, fdim, square, sqrt, rsqrt, cbrt, hypot, pow,
  exp, exp2, exp10, expm1, log, log2, log10, log1p,
  sin, cos, tan, sinpi, cospi, asin, acos, atan, atan2,
  sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, normcdf,
  clamp, mix, mad, smoothstep, step, sign, degrees, radians, powr,  // OpenCL's own
};
// clang-format on

// How an operation treats an error in its operands.
enum class Family {
  leaf,
  choice,       // returns an operand, perhaps with another sign
  arithmetic,   // rounds correctly
  comparison,   // 0 or 1
  step,         // discontinuous, and exact between its steps
  exponential,  // leaves float's range for quite ordinary operands
  periodic,
  smooth,
};

// Whose mathematical functions the float code calls. Their accuracy differs.
enum class Library { cuda, opencl };

struct Operands {
  double a = 0;
  double b = 0;
  double c = 0;
};

struct Operation {
  Op op;
  llvm::StringLiteral name;  // the operator, or the function as it is named for double
  unsigned arity;
  Family family;
  float cuda_ulps;  // the greatest error of the float version
  float opencl_ulps;
  double (*value)(Operands);

  double ulps(Library library) const { return library == Library::cuda ? cuda_ulps : opencl_ulps; }
};

llvm::ArrayRef<Operation> all_operations();
const Operation& operation(Op op);

inline bool is_function(Op op) { return op >= Op::fabs; }
inline bool is_only_in_opencl(Op op) { return op >= Op::clamp; }
inline bool is_sum(Op op) { return op == Op::add || op == Op::subtract; }
inline bool is_product(Op op) { return op == Op::multiply || op == Op::divide; }
inline bool is_comparison(Op op) { return operation(op).family == Family::comparison; }
inline bool is_discontinuous(Op op) { return is_comparison(op) || operation(op).family == Family::step; }

// The function of this name: "exp", or another name for it such as "expf", "max" or "abs".
std::optional<Op> find_function(llvm::StringRef name);

}  // namespace kernfit::numerics
