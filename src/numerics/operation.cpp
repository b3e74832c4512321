// Errors in ulps are those of the CUDA C++ Programming Guide ("Standard Functions") and of the OpenCL C
// specification ("Relative Error as ULPs", full profile). Where CUDA versions differ, the larger is used.

#include "numerics/operation.h"

#include <cmath>
#include <numbers>

namespace kernfit::numerics {
namespace {

using std::numbers::pi, std::numbers::sqrt2;

double sin_pi(double x) {
  const double turn = std::remainder(x, 2);
  return std::sin(pi * (std::abs(turn) > 0.5 ? std::copysign(1, turn) - turn : turn));
}

double cos_pi(double x) { return std::sin(pi * (0.5 - std::abs(std::remainder(x, 2)))); }
double sign(double x) { return std::copysign(1, x); }

// How far c lies from a to b.
double share(Operands x) { return std::fmin(std::fmax((x.c - x.a) / (x.b - x.a), 0), 1); }
double smooth_step(Operands x) { return share(x) * share(x) * (3 - 2 * share(x)); }

// A formula in the operands a, b and c.
#define FORMULA(formula)                       \
  [](Operands x) -> double {                   \
    [[maybe_unused]] const auto [a, b, c] = x; \
    return formula;                            \
  }

using enum Family;

constexpr Operation kOperations[] = {
    {Op::input, "", 0, leaf, 0, 0, FORMULA(0)},
    {Op::constant, "", 0, leaf, 0, 0, FORMULA(0)},
    {Op::copy, "", 1, choice, 0, 0, FORMULA(a)},
    {Op::negate, "-", 1, choice, 0, 0, FORMULA(-a)},
    {Op::add, "+", 2, arithmetic, 0.5, 0.5, FORMULA(a + b)},
    {Op::subtract, "-", 2, arithmetic, 0.5, 0.5, FORMULA(a - b)},
    {Op::multiply, "*", 2, arithmetic, 0.5, 0.5, FORMULA(a * b)},
    {Op::divide, "/", 2, arithmetic, 0.5, 2.5, FORMULA(a / b)},
    {Op::less, "<", 2, comparison, 0, 0, FORMULA(a < b)},
    {Op::less_equal, "<=", 2, comparison, 0, 0, FORMULA(a <= b)},
    {Op::greater, ">", 2, comparison, 0, 0, FORMULA(a > b)},
    {Op::greater_equal, ">=", 2, comparison, 0, 0, FORMULA(a >= b)},
    {Op::equal, "==", 2, comparison, 0, 0, FORMULA(a == b)},
    {Op::not_equal, "!=", 2, comparison, 0, 0, FORMULA(a != b)},
    {Op::select, "?", 3, choice, 0, 0, FORMULA(a != 0 ? b : c)},
    {Op::to_integer, "", 1, step, 0, 0, FORMULA(std::abs(a) < 0x1p31 ? std::trunc(a) + 0.0 : NAN)},
    {Op::fabs, "fabs", 1, choice, 0, 0, FORMULA(std::abs(a))},
    {Op::fmin, "fmin", 2, choice, 0, 0, FORMULA(std::fmin(a, b))},
    {Op::fmax, "fmax", 2, choice, 0, 0, FORMULA(std::fmax(a, b))},
    {Op::copysign, "copysign", 2, choice, 0, 0, FORMULA(std::copysign(a, b))},
    {Op::floor, "floor", 1, step, 0, 0, FORMULA(std::floor(a))},
    {Op::ceil, "ceil", 1, step, 0, 0, FORMULA(std::ceil(a))},
    {Op::trunc, "trunc", 1, step, 0, 0, FORMULA(std::trunc(a))},
    {Op::round, "round", 1, step, 0, 0, FORMULA(std::round(a))},
    {Op::rint, "rint", 1, step, 0, 0, FORMULA(std::rint(a))},
    {Op::nearbyint, "nearbyint", 1, step, 0, 0, FORMULA(std::rint(a))},
    {Op::fmod, "fmod", 2, step, 0, 0, FORMULA(std::fmod(a, b))},
    {Op::remainder, "remainder", 2, step, 0, 0, FORMULA(std::remainder(a, b))},
    {Op::fma, "fma", 3, smooth, 0.5, 0.5, FORMULA(std::fma(a, b, c))},
    {Op::fdim, "fdim", 2, smooth, 0.5, 0.5, FORMULA(std::fdim(a, b))},
    {Op::square, "square", 1, smooth, 0.5, 0.5, FORMULA(a * a)},
    {Op::sqrt, "sqrt", 1, arithmetic, 0.5, 3, FORMULA(std::sqrt(a))},
    {Op::rsqrt, "rsqrt", 1, smooth, 2, 2, FORMULA(1 / std::sqrt(a))},
    {Op::cbrt, "cbrt", 1, smooth, 1, 2, FORMULA(std::cbrt(a))},
    {Op::hypot, "hypot", 2, smooth, 3, 4, FORMULA(std::hypot(a, b))},
    {Op::pow, "pow", 2, exponential, 4, 16, FORMULA(std::pow(a, b))},
    {Op::exp, "exp", 1, exponential, 2, 3, FORMULA(std::exp(a))},
    {Op::exp2, "exp2", 1, exponential, 2, 3, FORMULA(std::exp2(a))},
    {Op::exp10, "exp10", 1, exponential, 2, 3, FORMULA(std::pow(10, a))},
    {Op::expm1, "expm1", 1, exponential, 1, 3, FORMULA(std::expm1(a))},
    {Op::log, "log", 1, smooth, 1, 3, FORMULA(std::log(a))},
    {Op::log2, "log2", 1, smooth, 1, 3, FORMULA(std::log2(a))},
    {Op::log10, "log10", 1, smooth, 2, 3, FORMULA(std::log10(a))},
    {Op::log1p, "log1p", 1, smooth, 1, 2, FORMULA(std::log1p(a))},
    {Op::sin, "sin", 1, periodic, 2, 4, FORMULA(std::sin(a))},
    {Op::cos, "cos", 1, periodic, 2, 4, FORMULA(std::cos(a))},
    {Op::tan, "tan", 1, periodic, 4, 5, FORMULA(std::tan(a))},
    {Op::sinpi, "sinpi", 1, periodic, 2, 4, FORMULA(sin_pi(a))},
    {Op::cospi, "cospi", 1, periodic, 2, 4, FORMULA(cos_pi(a))},
    {Op::asin, "asin", 1, smooth, 4, 4, FORMULA(std::asin(a))},
    {Op::acos, "acos", 1, smooth, 3, 4, FORMULA(std::acos(a))},
    {Op::atan, "atan", 1, smooth, 2, 5, FORMULA(std::atan(a))},
    {Op::atan2, "atan2", 2, smooth, 3, 6, FORMULA(std::atan2(a, b))},
    {Op::sinh, "sinh", 1, exponential, 3, 4, FORMULA(std::sinh(a))},
    {Op::cosh, "cosh", 1, exponential, 2, 4, FORMULA(std::cosh(a))},
    {Op::tanh, "tanh", 1, smooth, 2, 5, FORMULA(std::tanh(a))},
    {Op::asinh, "asinh", 1, smooth, 3, 4, FORMULA(std::asinh(a))},
    {Op::acosh, "acosh", 1, smooth, 4, 4, FORMULA(std::acosh(a))},
    {Op::atanh, "atanh", 1, smooth, 3, 5, FORMULA(std::atanh(a))},
    {Op::erf, "erf", 1, smooth, 2, 16, FORMULA(std::erf(a))},
    {Op::erfc, "erfc", 1, exponential, 4, 16, FORMULA(std::erfc(a))},
    {Op::normcdf, "normcdf", 1, exponential, 6, 16, FORMULA(std::erfc(-a / sqrt2) / 2)},
    {Op::clamp, "clamp", 3, choice, 0, 0, FORMULA(std::fmin(std::fmax(a, b), c))},
    // The specification leaves the error of these three open. The figures count the roundings in its
    // formulas.
    {Op::mix, "mix", 3, smooth, 1.5, 1.5, FORMULA(a + (b - a) * c)},
    {Op::mad, "mad", 3, smooth, 1, 1, FORMULA(a * b + c)},
    {Op::smoothstep, "smoothstep", 3, smooth, 9, 9, FORMULA(smooth_step(x))},
    {Op::step, "step", 2, step, 0, 0, FORMULA(b >= a)},
    {Op::sign, "sign", 1, step, 0, 0, FORMULA(a == 0 ? a : sign(a))},
    {Op::degrees, "degrees", 1, smooth, 2, 2, FORMULA(a * 180 / pi)},
    {Op::radians, "radians", 1, smooth, 2, 2, FORMULA(a * pi / 180)},
    {Op::powr, "powr", 2, exponential, 16, 16, FORMULA(a < 0 ? NAN : std::pow(a, b))},
};

#undef FORMULA

static_assert([] {
  for (size_t row = 0; row < std::size(kOperations); ++row)
    if (kOperations[row].op != static_cast<Op>(row)) return false;
  return std::end(kOperations)[-1].op == Op::powr;
}());

}  // namespace

llvm::ArrayRef<Operation> all_operations() { return kOperations; }

const Operation& operation(Op op) { return kOperations[static_cast<size_t>(op)]; }

std::optional<Op> find_function(llvm::StringRef name) {
  if (name == "abs") return Op::fabs;
  if (name == "min") return Op::fmin;
  if (name == "max") return Op::fmax;
  for (const Operation& row : kOperations)
    if (is_function(row.op) && (name == row.name || (name.ends_with("f") && name.drop_back() == row.name)))
      return row.op;
  return std::nullopt;
}

}  // namespace kernfit::numerics
