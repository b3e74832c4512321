// End points are computed in double and are not rounded outwards. Their error, a few times 2^-53, is covered
// by the margin that error_bound.cpp adds at each step.
#include "numerics/range.h"

#include <bit>
#include <cfloat>
#include <numbers>

#include "numerics/expression.h"

namespace kernfit::numerics {
namespace {

using std::numbers::pi;

// The spacing of a format with so many digits, at `magnitude`.
double spacing(double magnitude, int digits) {
  return std::isnormal(magnitude) ? std::ldexp(1, std::ilogb(magnitude) + 1 - digits) : 0;
}

Range between(double first, double second, double least = 0) {
  return {std::min(first, second), std::max(first, second), least};
}

Range negated(const Range& range) { return {-range.high, -range.low, range.least, range.unit}; }

Range absolute(const Range& range) {
  return {range.min_magnitude(), range.max_magnitude(), range.least, range.unit};
}

Range sum(const Range& a, const Range& b) {
  const double least = may_cancel(Op::add, a, b) ? 0 : std::min(a.least, b.least);
  return {a.low + b.low, a.high + b.high, least, std::min(a.unit, b.unit)};
}

Range product(const Range& a, const Range& b) {
  const auto [low, high] = std::minmax({bound_product(a.low, b.low), bound_product(a.low, b.high),
                                        bound_product(a.high, b.low), bound_product(a.high, b.high)});
  return {low, high, bound_product(a.least, b.least), bound_product(a.unit, b.unit)};
}

Range reciprocal(const Range& range) {
  if (range.low == range.high && range.low != 0) return Range::point(1 / range.low);
  const double least = 1 / range.max_magnitude();
  return {range.low < 0 ? -1 / range.least : least, range.high > 0 ? 1 / range.least : -least, least};
}

Range domain_of(Op op) {
  switch (op) {
    case Op::sqrt:
    case Op::rsqrt:
    case Op::log:
    case Op::log2:
    case Op::log10:
      return {0};
    case Op::log1p:
      return {-1 + 0x1p-53};
    case Op::acosh:
      return {1};
    case Op::asin:
    case Op::acos:
      return {-1, 1};
    case Op::atanh:
      return {-1 + 0x1p-53, 1 - 0x1p-53};
    default:
      return {};
  }
}

// For a function that only rises or only falls.
Range monotonic(Op op, const Range& whole) {
  const auto value = [&](double x) { return operation(op).value({x}); };
  Range range = intersection(whole, domain_of(op));
  if (range.is_empty()) return {};
  if (range.low == 0 && std::isinf(value(0))) range.low = std::min(range.least, range.high);
  Range result = between(value(range.low), value(range.high));
  if (value(0) == 0) result.least = std::fmin(std::abs(value(range.least)), std::abs(value(-range.least)));
  // The doubles beside 1 are 2^-53 away from it, and the slope there is at least that of log10.
  if (value(1) == 0) result.least = 0x1p-55;
  return result;
}

Range power(const Range& base, const Range& exponent) {
  const double sizes[] = {std::min(base.least, base.max_magnitude()), base.max_magnitude()};
  const auto [least, greatest] =
      std::minmax({std::pow(sizes[0], exponent.low), std::pow(sizes[0], exponent.high),
                   std::pow(sizes[1], exponent.low), std::pow(sizes[1], exponent.high)});
  const bool never_odd = exponent.low == exponent.high && std::abs(std::fmod(exponent.low, 2)) != 1;
  if (base.low < 0 && !never_odd)
    return {-greatest, base.high <= 0 && exponent.low == exponent.high ? 0 : greatest, least};
  return {base.contains(0) ? 0 : least, greatest, least};
}

// No double is closer than 2^-62 to a zero of the sine or cosine, other than 0.
Range sine_or_cosine(Op op, const Range& angle) {
  const double quarter = op == Op::sinpi || op == Op::cospi ? 0.5 : pi / 2;
  const bool is_sine = op == Op::sin || op == Op::sinpi;
  if (angle.max_magnitude() <= quarter) return monotonic(op, is_sine ? angle : absolute(angle));
  return {-1, 1, is_sine ? std::min(angle.least / 2, 0x1p-62) : 0x1p-62};
}

Range comparison(Op op, const Range& a, const Range& b) {
  const bool apart = a.high < b.low || b.high < a.low;
  return apart ? Range::point(operation(op).value({a.low, b.low})) : Range::integers(0, 1);
}

Range exact_range(Op op, const Range& a, const Range& b, const Range& c) {
  if (is_comparison(op)) return comparison(op, a, b);
  const double least = std::min(a.least, b.least);
  switch (op) {
    case Op::copy:
      return a;
    case Op::negate:
      return negated(a);
    case Op::fabs:
      return absolute(a);
    case Op::copysign:
      return hull(a, negated(a));
    case Op::add:
      return sum(a, b);
    case Op::subtract:
      return sum(a, negated(b));
    case Op::multiply:
      return product(a, b);
    case Op::divide:
      return product(a, reciprocal(b));
    case Op::fma:
    case Op::mad:
      return sum(product(a, b), c);
    case Op::select:
      return !a.contains(0) ? b : a.max_magnitude() == 0 ? c : hull(b, c);
    case Op::fmin:
      return {std::min(a.low, b.low), std::min(a.high, b.high), least, std::min(a.unit, b.unit)};
    case Op::fmax:
      return {std::max(a.low, b.low), std::max(a.high, b.high), least, std::min(a.unit, b.unit)};
    case Op::clamp:
      return range_of(Op::fmin, {range_of(Op::fmax, {a, b}), c});
    case Op::fdim:
      return range_of(Op::fmax, {range_of(Op::subtract, {a, b}), Range::point(0)});
    case Op::square:
      return range_of_square(a);
    case Op::hypot:
      return {std::hypot(a.min_magnitude(), b.min_magnitude()),
              std::hypot(a.max_magnitude(), b.max_magnitude()), least};
    case Op::to_integer:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round:
    case Op::rint:
    case Op::nearbyint:
      return Range::integers(std::floor(a.low), std::ceil(a.high));
    case Op::sign:
      return Range::integers(-1, 1);
    case Op::step:
      return Range::integers(0, 1);
    case Op::smoothstep:
      return {0, 1};
    case Op::fmod:
    case Op::remainder:
      return {op == Op::fmod && a.low >= 0 ? 0 : -b.max_magnitude(), b.max_magnitude(), 0,
              std::min(a.unit, b.unit)};
    case Op::pow:
    case Op::powr:
      return power(a, b);
    case Op::sin:
    case Op::cos:
    case Op::sinpi:
    case Op::cospi:
      return sine_or_cosine(op, a);
    case Op::tan:
      return a.max_magnitude() < pi / 2 ? monotonic(op, a) : Range{.least = std::min(a.least, 0x1p-62)};
    case Op::atan2:
      return {-pi, pi, std::min(a.least / b.max_magnitude(), 1.0) / 2};
    case Op::cosh:
      return monotonic(op, absolute(a));
    case Op::mix:
      return {};
    default:
      return monotonic(op, a);
  }
}

}  // namespace

Range Range::point(double value) {
  if (value == 0) return {0, 0, HUGE_VAL, HUGE_VAL};
  if (!std::isfinite(value)) return {};
  const int zeros = std::min(std::countr_zero(std::bit_cast<uint64_t>(value)), DBL_MANT_DIG - 1);
  return {value, value, std::abs(value), spacing(std::abs(value), DBL_MANT_DIG - zeros)};
}

Range Range::floats() { return {-FLT_MAX, FLT_MAX, FLT_TRUE_MIN, FLT_TRUE_MIN}; }

Range Range::tightened() const {
  // Infinite end points stand for values beyond double's range, and NaN for none that is known.
  Range range{std::isnan(low) ? -HUGE_VAL : std::min(low, DBL_MAX),
              std::isnan(high) ? HUGE_VAL : std::max(high, -DBL_MAX)};
  range.least = std::fmax(std::fmax(least, unit), range.min_magnitude());
  range.unit = std::fmax(unit, spacing(range.least, DBL_MANT_DIG));
  if (range.low > 0) range.low = std::max(range.low, std::min(range.least, range.high));
  if (range.high < 0) range.high = std::min(range.high, std::max(-range.least, range.low));
  return range;
}

Range intersection(const Range& first, const Range& second) {
  return Range{std::max(first.low, second.low), std::min(first.high, second.high),
               std::max(first.least, second.least), std::max(first.unit, second.unit)}
      .tightened();
}

Range hull(const Range& first, const Range& second) {
  return {std::min(first.low, second.low), std::max(first.high, second.high),
          std::min(first.least, second.least), std::min(first.unit, second.unit)};
}

Range range_of(Op op, llvm::ArrayRef<Range> operands) {
  return exact_range(op, operands.front(), operands[operands.size() > 1], operands.back()).tightened();
}

Range range_of_square(const Range& range) { return product(absolute(range), absolute(range)).tightened(); }

Range rounded_to_float(const Range& exact, Op op) {
  const Operation& row = operation(op);
  // No library lets a bounded function such as the sine or tanh pass 1.
  const auto moved = [&](double value, double direction) {
    const bool stays = row.opencl_ulps == 0 ||
                       (row.family == Family::arithmetic && op != Op::divide && op != Op::sqrt) ||
                       std::abs(value) == 1;
    const double slack = stays ? 0 : std::abs(value) * 0x1p-18;
    return to_float(
        std::clamp<double>(std::isfinite(value) ? value + direction * slack : value, -FLT_MAX, FLT_MAX));
  };
  const double least = std::max<double>(moved(exact.least, -1), FLT_TRUE_MIN);
  const double unit =
      std::max({std::min(exact.unit, least), spacing(least, FLT_MANT_DIG), double{FLT_TRUE_MIN}});
  return Range{moved(exact.low, -1), moved(exact.high, 1), least, spacing(unit, 1)}.tightened();
}

bool may_cancel(Op op, const Range& left, const Range& right) {
  const Range added = op == Op::subtract ? negated(right) : right;
  return (left.low < 0 && added.high > 0) || (left.high > 0 && added.low < 0);
}

}  // namespace kernfit::numerics
