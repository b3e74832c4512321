#include "numerics/error_bound.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <cfloat>
#include <numbers>

namespace kernfit::numerics {
namespace {

using std::numbers::pi;

constexpr double kTolerance = kMostRoundingUlps * kRoundoff;
// The largest bound under conditions, 1e-3.
constexpr double kConditionalTolerance = 0x1p14 * kRoundoff;
// Covers the rounding of the written form, and of this analysis, at each step.
constexpr double kMargin = 1 + 0x1p-20;
// exp(x) is zero or infinite in float once |x| passes this, and erfc(x) is zero past its root.
constexpr double kLargestExponent = 104;
// A sum that keeps an eighth of its largest term is measured by its own size.
constexpr double kMildCancellation = 8;
// The absolute errors that CUDA documents for __sinf and __cosf within a turn, and for __logf near 1.
constexpr double kFastError = 0x1p-21;
constexpr double kLargestEpsilon = 1e-3;

enum class Exactness {
  inexact,
  rounded_once,  // it gives the written value rounded to float
  exact,         // it gives the written value itself
};

struct Enclosure {
  Range value;        // as written
  Range term;         // never negative
  double excess = 0;  // term <= |value| + excess
  double relative = 0;
  double absolute = 0;
  // The narrowed value is infinite only where the written one, give or take its error, is at least this
  // large. 0 where it may be NaN.
  double overflow_at = HUGE_VAL;
  Exactness exactness = Exactness::inexact;
  // It is a float times an ordinary constant, so its underflow equals a change of under 2^-140 in that float.
  bool is_scaled_input = false;
  bool from_difference = false;  // its excess comes from terms that were written with opposite signs
  unsigned origin = 0;           // the step that its excess, or else its trouble with range, comes from
  llvm::SmallVector<unsigned, 2> suspects;  // the sums behind its excess that are more than incidental

  bool is_exact() const { return exactness == Exactness::exact; }
  double error() const { return bound_product(relative, term.high) + absolute; }
  // The least magnitude of the narrowed value.
  double narrowed_floor() const {
    const double floor = value.min_magnitude() * (1 - relative) - bound_product(relative, excess) - absolute;
    return floor > 0 ? floor : 0;
  }
};

Range magnitude(const Range& range) { return range_of(Op::fabs, range); }

// A value that is measured by its own size.
Enclosure measured(const Range& value, double relative = 0) {
  return {.value = value, .term = magnitude(value), .relative = relative};
}

double compounded(double first, double second) { return first + second + bound_product(first, second); }

void inherit_origin(Enclosure& result, const Enclosure& a, const Enclosure& b) {
  result.from_difference = (a.excess > 0 && a.from_difference) || (b.excess > 0 && b.from_difference);
  for (const Enclosure* operand : {&a, &b})
    for (const unsigned sum : operand->suspects)
      if (operand->excess > 0 && !llvm::is_contained(result.suspects, sum)) result.suspects.push_back(sum);
  result.origin = (a.excess > 0 || (b.excess == 0 && a.origin != 0) ? a : b).origin;
}

// Before its own rounding.
Enclosure product(const Enclosure& a, const Enclosure& b, const Range& value) {
  const auto carried = [](const Enclosure& factor, const Enclosure& other) {
    if (factor.is_scaled_input)
      return std::min(bound_product(factor.absolute, other.term.high), factor.absolute);
    return bound_product(factor.absolute, other.term.high + other.error());
  };
  const auto overflow = [](const Enclosure& factor, const Enclosure& other) {
    return std::isinf(factor.overflow_at) ? HUGE_VAL
                                          : bound_product(factor.overflow_at, other.narrowed_floor());
  };
  Enclosure result{.value = value,
                   .term = range_of(Op::multiply, {a.term, b.term}),
                   .excess = bound_product(a.excess, b.term.high) + bound_product(b.excess, a.term.high),
                   .relative = compounded(a.relative, b.relative),
                   .absolute = carried(a, b) + carried(b, a),
                   .overflow_at = std::min(overflow(a, b), overflow(b, a))};
  inherit_origin(result, a, b);
  return result;
}

// For a function that moves no further than the operand that moves most: fmin, fmax, ?: and so on.
Enclosure either(const Enclosure& a, const Enclosure& b, const Range& value) {
  Enclosure result = measured(value, std::max(a.relative, b.relative));
  result.absolute = std::max(a.absolute, b.absolute);
  result.overflow_at = std::min(a.overflow_at, b.overflow_at);
  result.exactness = std::min(a.exactness, b.exactness);
  result.excess = std::max(a.excess, b.excess);
  if (result.excess > 0) result.term = hull(result.term, hull(a.term, b.term));
  inherit_origin(result, a, b);
  return result;
}

}  // namespace

class ErrorAnalysis::Pass {
 public:
  Pass(ErrorAnalysis& owner, llvm::ArrayRef<Range> box)
      : problem_(owner.problem_), cancellations_(owner.cancellations_), box_(box) {}

  Analysis run() && {
    steps_.reserve(problem_.tape.steps().size());
    for (; index_ < problem_.tape.steps().size() && result_.hazard == Hazard::none; ++index_)
      steps_.push_back(analyse());
    --index_;
    if (result_.hazard == Hazard::none) conclude(steps_.back());
    return std::move(result_);
  }

 private:
  using Kind = Condition::Kind;

  const Tape::Step& step() const { return problem_.tape.steps()[index_]; }
  const Expr& node() const { return *step().node; }
  const Enclosure& operand(size_t number) const { return steps_[step().operands[number]]; }
  bool fast_math() const { return problem_.arithmetic.fast_math; }
  double tolerance() const { return problem_.allows_conditions ? kConditionalTolerance : kTolerance; }

  Enclosure fail(Hazard hazard, unsigned culprit) {
    if (result_.hazard == Hazard::none) result_ = {hazard, culprit};
    return {};
  }

  // Records the condition if conditions are allowed, and fails otherwise.
  void require(Kind kind, unsigned about, Hazard otherwise) {
    if (problem_.allows_conditions)
      result_.conditions.insert({about, kind});
    else
      fail(otherwise, about);
  }

  Range written_range(llvm::ArrayRef<Range> operands) const {
    const Op op = node().op;
    if (op == Op::multiply && step().operands[0] == step().operands[1]) return range_of_square(operands[0]);
    const Range range = range_of(op, operands);
    const bool is_fixed_power = op == Op::pow && node()[1].op == Op::constant;
    if (operation(op).family != Family::exponential || is_fixed_power) return range;
    const double least = op == Op::expm1 || op == Op::sinh ? 0 : 1 / problem_.largest_power;
    const Range assumed = intersection(range, Range::magnitudes(least, problem_.largest_power));
    return assumed.is_empty() ? range : assumed;
  }

  Enclosure analyse() {
    if (node().operands.empty()) return leaf();
    llvm::SmallVector<Range, 3> ranges;
    for (size_t number = 0; number < node().operands.size(); ++number)
      ranges.push_back(operand(number).value);
    const Range value = written_range(ranges);
    if (!node().wide) return float_operand(rounded_to_float(value, node().op));
    const Family family = operation(node().op).family;
    if (family == Family::comparison) return comparison(value);
    if (family == Family::choice) return choice(value);
    const bool exact_operands =
        llvm::all_of(llvm::seq(ranges.size()), [&](size_t number) { return operand(number).is_exact(); });
    if (family == Family::step) return exact_operands ? exact(value) : fail(Hazard::step, index_);
    if (node().rounding != Rounding::nearest) return directed(value);
    if (node().fused) return product(operand(0), operand(1), value);
    const bool is_approximated = fast_math() && is_function(node().op) && node().op != Op::sqrt;
    return rounded(exact_operands && !is_approximated ? of_exact_operands(value) : propagated(value));
  }

  // A sum or product of floats that is rounded the way that its user then cuts it. As long as the integers
  // near it are floats, that passes none of them, so to its user it is exact.
  Enclosure directed(const Range& value) {
    const auto is_exact = [&](unsigned index) {
      const Tape::Step& part = problem_.tape.steps()[index];
      return part.node->fused ? steps_[part.operands[0]].is_exact() && steps_[part.operands[1]].is_exact()
                              : steps_[index].is_exact();
    };
    if (!is_exact(step().operands[0]) || !is_exact(step().operands[1])) return fail(Hazard::step, index_);
    const bool sums = is_sum(node().op);
    const auto is_half = [](const Expr& term) {
      return term.op == Op::constant && std::abs(term.value) == 0.5;
    };
    const bool adds_half = sums && llvm::any_of(node().operands, is_half);
    // A large float is an integer, and with a half added it rounds down to itself.
    const bool keeps_large = node().op == Op::add && node()[1].op == Op::constant && node()[1].value == 0.5 &&
                             !node()[0].fused && node().rounding != Rounding::up &&
                             (node().rounding == Rounding::down || value.low >= -kWholeFloats);
    if (value.max_magnitude() > kWholeFloats && !keeps_large && !(step().user && step().user->is_short))
      require(Kind::below_whole_floats, index_, Hazard::large_integer);
    // Double holds any product of two floats, but it rounds 1.0 - 1e-20 to an integer. Beside a half, the
    // other term is too coarse to come that close to one.
    if (sums && !adds_half && value.unit < 0x1p-28) require(Kind::off_integers, index_, Hazard::step);
    return exact(value);
  }

  static Enclosure exact(const Range& value) {
    Enclosure result = measured(value);
    result.exactness = Exactness::exact;
    return result;
  }

  Enclosure float_operand(const Range& value) const {
    const bool is_read = step().user && step().user->wide && value.max_magnitude() > problem_.least_operand;
    return exact(is_read ? intersection(value, {.least = problem_.least_operand}) : value);
  }

  Enclosure leaf() {
    const bool is_constant = node().op == Op::constant;
    const Range value = is_constant ? Range::point(node().value) : box_[node().input];
    if (node().rounding != Rounding::nearest) return exact(value);
    if (!node().wide) return exact(rounded_to_float(value, Op::copy));
    const Input::Kind kind = is_constant ? Input::Kind::wide : problem_.inputs[node().input].kind;
    if (kind == Input::Kind::single || fits_float(value) || (is_constant && !std::isfinite(node().value)))
      return exact(value);
    if (is_constant && !std::isnormal(static_cast<float>(node().value)))
      return fail(Hazard::constant_range, index_);
    Enclosure result =
        measured(value, is_constant ? std::abs(to_float(node().value) / node().value - 1) : kRoundoff);
    result.exactness = Exactness::rounded_once;
    return with_range_errors(result, 1);
  }

  bool fits_float(const Range& value) const {
    return value.max_magnitude() <= std::min<double>(kWholeFloats * value.unit, FLT_MAX) &&
           value.unit >= (fast_math() ? FLT_MIN : FLT_TRUE_MIN);
  }

  // Rounding a sum, product, quotient or root of floats first to double and then to float gives the same bits
  // as rounding it once, because double has more than twice float's digits.
  Enclosure of_exact_operands(const Range& value) const {
    // Once a sum is float too, the compiler may fuse a float product into it and skip that rounding.
    const auto is_fusible = [](const Expr& term) {
      const Expr* inner = &term;
      while (inner->op == Op::negate || inner->op == Op::copy) inner = &inner->operands.front();
      return inner->op == Op::multiply && !inner->wide;
    };
    const Op op = node().op;
    Enclosure result = measured(value);
    if (operation(op).family != Family::arithmetic ||
        (is_sum(op) && llvm::any_of(node().operands, is_fusible)))
      return result;
    if (problem_.arithmetic.ulps(op) == 0.5 || scales_by_power_of_two(node()))
      result.exactness = Exactness::rounded_once;
    const bool adds_zero = is_sum(op) && (node()[0].is(0) || node()[1].is(0));
    const auto is_sign_or_zero = [&](size_t number) {
      return operand(number).value.unit >= 1 && operand(number).value.max_magnitude() <= 1;
    };
    if (adds_zero || (op == Op::multiply && (is_sign_or_zero(0) || is_sign_or_zero(1))) ||
        ((is_sum(op) || op == Op::multiply || scales_by_power_of_two(node())) && fits_float(value)))
      result.exactness = Exactness::exact;
    return result;
  }

  // Even FLT_MAX plus an ordinary number rounds to FLT_MAX.
  bool adds_little_to_a_float() const {
    return is_sum(node().op) && llvm::any_of(std::array{0, 1}, [&](size_t number) {
             return operand(number).is_exact() && operand(1 - number).term.high < 0x1p100;
           });
  }

  Enclosure with_range_errors(Enclosure result, double ulps) const {
    const double smallest = fast_math() ? FLT_MIN : FLT_TRUE_MIN;
    const bool lies_on_grid = result.relative == 0 && result.value.unit >= smallest;
    if (result.value.least < 2 * FLT_MIN && !lies_on_grid && (fast_math() || !is_sum(node().op))) {
      result.absolute += std::min(smallest * (fast_math() ? 1 : ulps), 2 * result.term.high);
      if (result.origin == 0) result.origin = index_;
    }
    const double last_rounding = ulps == 0.5 && result.relative > 0 ? FLT_MAX * kRoundoff : 0;
    if (result.value.max_magnitude() + result.error() - last_rounding > FLT_MAX * (1 + kRoundoff / 4) &&
        !adds_little_to_a_float()) {
      if (result.origin == 0) result.origin = index_;
      result.overflow_at = std::min<double>(result.overflow_at, FLT_MAX);
    }
    // Underflow needs a term that is not zero, so beside larger terms it is one more relative error.
    if (result.absolute <= kRoundoff * result.term.least / 16) {
      if (result.absolute > 0) result.relative += result.absolute / result.term.least;
      result.absolute = 0;
    }
    return result;
  }

  // Adds the operation's own rounding.
  Enclosure rounded(Enclosure result) const {
    if (result.is_exact() || result_.hazard != Hazard::none) return result;
    const double ulps = problem_.arithmetic.ulps(node().op);
    const double own = scales_by_power_of_two(node()) ? 0 : 2 * ulps * kRoundoff;
    result.relative = compounded(result.relative, own) * kMargin;
    result.absolute *= (1 + own) * kMargin;
    result.excess = std::min(result.excess, result.term.high);
    if (result.excess > 0 && result.excess < (kMildCancellation - 1) * result.value.min_magnitude())
      measure_by_value(result);
    if (result.excess == 0) result.term = magnitude(result.value);
    result = with_range_errors(result, ulps);
    // Scaling by a power of two commutes with rounding, inside float's range.
    if (scales_by_power_of_two(node()) && result.absolute == 0 && result.value.least >= 2 * FLT_MIN &&
        std::isinf(result.overflow_at) &&
        std::min(operand(0).exactness, operand(1).exactness) == Exactness::rounded_once &&
        std::max(operand(0).absolute, operand(1).absolute) == 0)
      result.exactness = Exactness::rounded_once;
    if (result.exactness == Exactness::rounded_once && result.error() == 0 && std::isinf(result.overflow_at))
      result.exactness = Exactness::exact;
    const auto scales_input = [&](size_t number) {
      const Enclosure& factor = operand(1 - number);
      return operand(number).is_exact() && node()[1 - number].op == Op::constant &&
             (node().op == Op::multiply ? factor.value.least >= 0x1p-10
                                        : number == 0 && factor.value.least <= 0x1p10);
    };
    result.is_scaled_input = is_product(node().op) && (scales_input(0) || scales_input(1));
    return result;
  }

  static void measure_by_value(Enclosure& enclosure) {
    enclosure.relative *= 1 + enclosure.excess / enclosure.value.min_magnitude();
    enclosure.excess = 0;
    enclosure.term = magnitude(enclosure.value);
  }

  // A step with its error measured by its own size, as a divisor, a root or a logarithm needs it.
  Enclosure relative(unsigned index) {
    Enclosure result = steps_[index];
    if (result.excess == 0) return result;
    if (result.relative * result.excess < kTolerance / 2 * result.value.min_magnitude()) {
      measure_by_value(result);
      return result;
    }
    if (result.from_difference) return fail(Hazard::singularity, result.origin);
    const bool is_a_sum = is_sum(problem_.tape.steps()[result.origin].node->op);
    require(is_a_sum ? Kind::no_cancellation : Kind::off_zero, result.origin, Hazard::cancellation);
    for (const unsigned sum : result.suspects) require(Kind::no_cancellation, sum, Hazard::cancellation);
    result.value = intersection(result.value, {.least = result.term.least * kLeastRemainder});
    result.term = magnitude(result.value);
    result.relative /= kLeastRemainder;
    result.excess = 0;
    return result;
  }

  // The same for a function that even underflow or overflow in its operand would upset.
  Enclosure strictly_relative(size_t number) {
    const Enclosure result = relative(step().operands[number]);
    if (result.absolute > 0) return fail(Hazard::underflow, result.origin);
    return std::isinf(result.overflow_at) ? result : fail(Hazard::overflow, result.origin);
  }

  bool is_float_datum(const Expr& expr) const {
    return !expr.wide || (expr.op == Op::input && problem_.inputs[expr.input].kind == Input::Kind::single);
  }

  bool is_integer_input(size_t number) const {
    return node()[number].op == Op::input &&
           problem_.inputs[node()[number].input].kind == Input::Kind::integer;
  }

  // An integer is rounded only above 2^24, where no smaller value can cancel it or lie on its other side.
  bool is_integer_beside_small_value() const {
    return llvm::any_of(std::array{0, 1}, [&](size_t number) {
      const Enclosure& other = operand(1 - number);
      return is_integer_input(number) && other.is_exact() && other.value.max_magnitude() <= kWholeFloats / 2;
    });
  }

  Enclosure comparison(const Range& value) {
    const Enclosure &a = operand(0), &b = operand(1);
    const auto keeps_its_side = [](const Enclosure& moved, const Enclosure& limit) {
      const bool keeps_sign = moved.excess == 0 && moved.absolute == 0 && moved.relative < 1;
      if (limit.value.max_magnitude() == 0) return keeps_sign && moved.overflow_at > 0;
      return limit.is_exact() && moved.error() == 0 && moved.overflow_at >= limit.value.max_magnitude();
    };
    if (keeps_its_side(a, b) || keeps_its_side(b, a) || is_integer_beside_small_value()) return exact(value);
    if (node().op == Op::equal || node().op == Op::not_equal || problem_.demand == Demand::exact)
      return fail(Hazard::comparison, index_);
    require(Kind::off_threshold, index_, Hazard::comparison);
    for (const Enclosure* side : {&a, &b}) {
      if (!std::isinf(side->overflow_at)) fail(Hazard::overflow, side->origin);
      check_error(*side, 0);
    }
    return exact(value);
  }

  // Rounding keeps order, so it passes through these operations.
  Enclosure choice(const Range& value) {
    const Op op = node().op;
    if (op == Op::select) {
      const Range& condition = operand(0).value;
      if (!condition.contains(0) || condition.max_magnitude() == 0)
        return operand(condition.contains(0) ? 2 : 1);
      return either(operand(1), operand(2), value);
    }
    if (op == Op::copysign && !operand(1).is_exact()) strictly_relative(1);
    Enclosure result = op == Op::fmin || op == Op::fmax ? either(operand(0), operand(1), value) : operand(0);
    result.value = value;
    // An operand that overflows with its true sign is cut off as it was before.
    if (result.overflow_at > 2 * value.max_magnitude()) result.overflow_at = HUGE_VAL;
    if (op != Op::fmin && op != Op::fmax) return result;
    result.relative /= 1 - std::min(result.relative, 0.5);
    if (result.absolute < kRoundoff * value.min_magnitude()) return with_range_errors(result, 1);
    return result;
  }

  // Whether this is the sum in `1 / (x + 1e-8)`. Rounding the constant equals moving x by under an ulp
  // wherever the two can cancel, which is where the written form is at its pole.
  bool is_guard() const {
    const bool meets_zero =
        step().user ? is_singular_in(step().user, node()) : problem_.demand == Demand::relative;
    return node().op == Op::add && !step().is_shared && meets_zero &&
           llvm::any_of(std::array{0, 1}, [&](size_t number) {
             const Expr& epsilon = node()[number];
             return epsilon.op == Op::constant && epsilon.value > 0 && epsilon.value <= kLargestEpsilon &&
                    is_float_datum(node()[1 - number]);
           });
  }

  Enclosure sum(const Range& value) {
    const Enclosure &a = operand(0), &b = operand(1);
    const bool cancels = may_cancel(node().op, a.value, b.value);
    if (cancels && is_integer_beside_small_value()) return measured(value, 2 * kRoundoff);
    if (cancels && is_guard()) {
      result_.bound.moves_guard = true;
      return measured(value, 2 * std::max(a.relative, b.relative));
    }
    Enclosure result = measured(value);
    inherit_origin(result, a, b);
    // A scaled float underflows only where it is far too small to cancel a term that stays off zero.
    const auto underflow = [](const Enclosure& term, const Enclosure& other) {
      return term.is_scaled_input && other.narrowed_floor() > 0x1p-64 ? 0 : term.absolute;
    };
    result.absolute = underflow(a, b) + underflow(b, a);
    const auto overflow = [&](const Enclosure& term, const Enclosure& other) {
      if (std::isinf(term.overflow_at) || (!cancels && other.excess == 0)) return term.overflow_at;
      return std::isinf(other.overflow_at) ? std::max(term.overflow_at - other.term.high, 0.0) : 0;
    };
    result.overflow_at = std::min(overflow(a, b), overflow(b, a));
    // Operands that differ only by underflow or overflow leave the sum its own measure.
    if (a.relative == 0 && b.relative == 0) return result;

    result.excess = cancels ? std::min(a.excess + b.term.high, b.excess + a.term.high) : a.excess + b.excess;
    if (result.excess > 0)
      result.term = range_of(Op::fmax, {range_of(Op::fmax, {a.term, b.term}), result.term});
    const auto share = [&](const Enclosure& part) {
      return part.term.high < result.term.low ? part.relative * part.term.high / result.term.low
                                              : part.relative;
    };
    result.relative = share(a) + share(b);
    if (result.excess == 0) result.relative = std::min(result.relative, std::max(a.relative, b.relative));
    if (cancels && result.excess >= (kMildCancellation - 1) * value.min_magnitude())
      note_cancellation(result);
    return result;
  }

  void note_cancellation(Enclosure& result) {
    result.origin = index_;
    result.from_difference |= is_difference(node());
    const auto [known, is_new] = cancellations_.try_emplace(index_);
    if (is_new) known->second = cancellation_in(node(), step().user, problem_.inputs);
    if (known->second == Cancellation::intended) fail(Hazard::chosen_double, index_);
    if (known->second == Cancellation::suspect) result.suspects.push_back(index_);
    // Counts are exact as written, so that their last unit may be what the sum is about.
    for (const size_t number : {0, 1})
      if (is_integer_input(number) && !operand(number).is_exact() &&
          operand(1 - number).term.high > kWholeFloats / 2)
        fail(Hazard::large_integer, index_);
  }

  Enclosure quotient(const Range& value) {
    const Enclosure& top = operand(0);
    const Enclosure bottom = relative(step().operands[1]);
    if (bottom.absolute > 0) return fail(Hazard::underflow, bottom.origin);
    if (bottom.relative > 0.5) return fail(Hazard::amplification, index_);
    const Range inverse = range_of(Op::divide, {Range::point(1), bottom.value});
    Enclosure result = product(top, measured(inverse, bottom.relative / (1 - bottom.relative)),
                               intersection(value, range_of(Op::multiply, {top.value, inverse})));
    // Fast division takes a divisor above 2^126 for infinity.
    const bool is_too_large =
        fast_math() && !scales_by_power_of_two(node()) && bottom.value.max_magnitude() > 0x1p126;
    const double infinite_from = std::min(bottom.overflow_at, is_too_large ? 0x1p126 : HUGE_VAL);
    if (std::isinf(infinite_from)) return result;
    if (infinite_from == 0 || !std::isinf(top.overflow_at)) return fail(Hazard::overflow, bottom.origin);
    const double lost =
        top.term.high / std::max(infinite_from / (1 + bottom.relative), bottom.value.min_magnitude());
    if (lost > kUnderflowAllowance && result.excess == 0) result.origin = bottom.origin;
    result.absolute += lost;
    return result;
  }

  // For x^power with a fixed power, which includes the roots.
  Enclosure fixed_power(double power, const Range& value) {
    if (power >= 2 && power <= 8 && power == std::floor(power)) {
      Enclosure result = operand(0);
      for (int factors = 1; factors < power; ++factors)
        result = product(result, operand(0), range_of(Op::multiply, {result.value, operand(0).value}));
      result.value = value;
      result.overflow_at =
          std::isinf(operand(0).overflow_at) ? HUGE_VAL : std::pow(operand(0).overflow_at, power);
      return result;
    }
    const Enclosure base = relative(step().operands[0]);
    if (base.absolute > 0 && !(base.is_scaled_input && power > 0))
      return fail(Hazard::underflow, base.origin);
    Enclosure result =
        measured(value, std::expm1(-std::abs(power) * std::log1p(-std::min(base.relative, 0.5))));
    result.absolute = base.absolute;
    result.origin = base.origin;
    if (std::isinf(base.overflow_at)) return result;
    (power > 0 ? result.overflow_at : result.absolute) = std::pow(base.overflow_at, power);
    return result;
  }

  // How far an operand can move, where its own magnitude matters only up to `reach`.
  double shift_of(size_t number, double reach, double gain) {
    const Enclosure& argument = operand(number);
    const auto shift = [&](double excess) {
      return gain * (argument.relative * (std::min(argument.value.max_magnitude(), reach) + excess) +
                     argument.absolute);
    };
    if (argument.overflow_at < 2 * reach) fail(Hazard::overflow, argument.origin);
    if (argument.absolute * gain > kRoundoff) fail(Hazard::underflow, argument.origin);
    result_.bound.in_tail |= shift(0) > 32 * kRoundoff && argument.value.max_magnitude() > reach / 2;
    if (shift(argument.excess) <= kTolerance || argument.excess <= kLargestArgument)
      return shift(argument.excess);
    require(Kind::small_exponent, step().operands[number], Hazard::amplification);
    return shift(kLargestArgument);
  }

  Enclosure power(const Range& value) {
    const Enclosure& exponent = operand(1);
    const bool is_fixed = node()[1].op == Op::constant;
    const bool may_be_whole = !is_fixed || std::floor(node()[1].value) == node()[1].value;
    if (operand(0).value.low < 0 && may_be_whole && node().op == Op::pow) {
      if (is_integer_input(1) && !exponent.is_exact()) return fail(Hazard::large_integer, index_);
      if (fast_math() && (is_fixed || is_integer_input(1))) return fail(Hazard::negative_base, index_);
      if (fast_math() || !exponent.is_exact())
        require(Kind::positive_base, step().operands[0], Hazard::negative_base);
    }
    Enclosure result = is_fixed ? fixed_power(node()[1].value, value) : measured(value);
    const Range& base = operand(0).value;
    const double logarithm = std::min(
        std::max(std::abs(std::log(base.least)), std::abs(std::log(base.max_magnitude()))), kLargestExponent);
    const double base_error = (is_fixed ? 0 : strictly_relative(0).relative) + (fast_math() ? kFastError : 0);
    double largest = exponent.term.high;
    if (bound_product(base_error, largest) > kTolerance ||
        exponent.relative * exponent.excess * logarithm > kTolerance) {
      if (is_fixed || growth_of(node()[1], problem_.inputs) > 0) return fail(Hazard::amplification, index_);
      require(Kind::small_exponent, step().operands[1], Hazard::amplification);
      largest = kLargestArgument;
    }
    if (!std::isinf(exponent.overflow_at)) return fail(Hazard::overflow, exponent.origin);
    // Zero to the power of zero is 1.
    if (base.contains(0) && exponent.absolute > 0 && !exponent.is_scaled_input)
      return fail(Hazard::underflow, exponent.origin);
    const double reach = std::min(bound_product(largest, logarithm), kLargestExponent);
    const double shift =
        (exponent.relative + (fast_math() ? 6 * kRoundoff : 0)) * reach +
        bound_product(base_error, largest) * (1 + base_error) +
        (exponent.relative * std::min(exponent.excess, largest) + exponent.absolute) * logarithm;
    result.relative = compounded(result.relative, std::expm1(shift));
    return result;
  }

  Enclosure exponential(const Range& value) {
    const Op op = node().op;
    const Enclosure& argument = operand(0);
    if (op == Op::erfc || op == Op::normcdf) {
      // The slope of log(erfc(x)) is under 2x + 1.5.
      const double scale = op == Op::erfc ? 1 : 1 / std::numbers::sqrt2;
      const double reach = std::sqrt(kLargestExponent) / scale;
      const double tail = std::clamp(op == Op::erfc ? argument.value.high : -argument.value.low, 0.0, reach);
      return measured(value, std::expm1(shift_of(0, reach, scale * (2 * scale * tail + 1.5))));
    }
    const double gain = op == Op::exp2 ? std::numbers::ln2 : op == Op::exp10 ? std::numbers::ln10 : 1;
    const double reach = kLargestExponent / gain;
    double shift = shift_of(0, reach, gain);
    if (fast_math()) shift += 2.4 * kRoundoff * gain * std::min(argument.value.max_magnitude(), reach);
    Enclosure result = measured(value, std::expm1(shift));
    if (op != Op::expm1 && op != Op::sinh) return result;
    // These pass through zero, where they follow their argument.
    if (op == Op::expm1 && argument.value.high <= 0 && argument.excess == 0) result.relative = 0;
    result.relative = compounded(result.relative, argument.relative);
    result.absolute = 2 * argument.absolute;
    return argument.excess > 0 ? measured_by_at_least_one(value, 2 * result.relative, argument) : result;
  }

  // For a function whose error near its zeros is absolute.
  Enclosure measured_by_at_least_one(const Range& value, double error, const Enclosure& argument) const {
    Enclosure result = measured(value, error);
    result.term = range_of(Op::fmax, {result.term, Range::point(1)});
    result.excess = std::max(1 - value.min_magnitude(), 0.0);
    inherit_origin(result, argument, argument);
    result.origin = index_;
    return result;
  }

  Enclosure logarithm(const Range& value) {
    const Enclosure argument = strictly_relative(0);
    const double gain = node().op == Op::log2 ? std::numbers::log2e : 1;
    const double error =
        -std::log1p(-std::min(argument.relative, 0.5)) * gain + (fast_math() ? kFastError : 0);
    // log(x * 0.1) is backward stable, but log(1.0 * a / b) may be about how little a and b differ.
    size_t data = 0;
    contains(node()[0], [&](const Expr& part) {
      data += (part.op == Op::input) + (part.wide && !part.operands.empty() && !is_product(part.op));
      return false;
    });
    const bool is_guarded = is_sum(node()[0].op) &&
                            (is_float_datum(node()[0][0]) || is_float_datum(node()[0][1])) &&
                            llvm::any_of(node()[0].operands, [](const Expr& part) {
                              return part.op == Op::constant && std::abs(part.value) <= kLargestEpsilon;
                            });
    if (data > 1 && node()[0].wide && !is_guarded && value.min_magnitude() < 1 / kMildCancellation)
      require(Kind::off_one, step().operands[0], Hazard::cancellation);
    return measured_by_at_least_one(value, error, argument);
  }

  Enclosure periodic(const Range& value) {
    const Op op = node().op;
    const Enclosure& angle = operand(0);
    const bool in_half_turns = op == Op::sinpi || op == Op::cospi;
    const double radians = in_half_turns ? pi : 1;
    // Long before it overflows float, an angle has lost all its digits in double.
    if (angle.overflow_at < 0x1p64) return fail(Hazard::overflow, angle.origin);
    const double error = angle.relative + (fast_math() && !in_half_turns ? 2 * kRoundoff : 0);
    if (error == 0) return {.value = value, .term = magnitude(value), .absolute = 4 * angle.absolute};
    const double largest = radians * angle.term.high;
    if (op == Op::tan) {
      if (largest > kLargestAcuteAngle) require(Kind::acute_angle, step().operands[0], Hazard::singularity);
      const Range limited = intersection(value, Range::magnitudes(0, std::tan(kLargestAcuteAngle)));
      return through_zero(limited, 22, fast_math() ? 22 * kFastError : 0);
    }
    if ((op == Op::sin || op == Op::sinpi) && largest <= pi / 2 && angle.excess == 0 && !fast_math())
      return through_zero(value, 1.01);
    if (largest > kLargestArgument) {
      if (growth_of(node()[0], problem_.inputs) > 0) return fail(Hazard::growing_phase, index_);
      require(angle.excess > 0 ? Kind::small_angle_terms : Kind::small_angle, index_, Hazard::amplification);
    }
    const double shift = error * std::min(largest, kLargestArgument) + radians * angle.absolute;
    return measured_by_at_least_one(value, shift + (fast_math() ? kFastError : 0), {});
  }

  // For a function that is zero at zero. `gain` limits both its slope and its condition number.
  Enclosure through_zero(const Range& value, double gain, double own_absolute = 0) const {
    const Enclosure& argument = operand(0);
    if (own_absolute > 0)
      return measured_by_at_least_one(value, gain * argument.error() + own_absolute, argument);
    Enclosure result = argument;
    result.value = value;
    result.relative *= gain * (1 + argument.relative);
    result.absolute *= gain;
    result.term =
        argument.excess > 0 ? range_of(Op::fmax, {argument.term, magnitude(value)}) : magnitude(value);
    result.excess = argument.excess > 0 ? result.term.high : 0;
    result.overflow_at = HUGE_VAL;
    result.exactness = Exactness::inexact;
    return result;
  }

  // For a function whose slope is steepest at an end of its operand's range, which must lie in its domain.
  Enclosure near_edge(const Range& value) {
    const Op op = node().op;
    const Enclosure& argument = operand(0);
    if (!std::isinf(argument.overflow_at)) return fail(Hazard::overflow, argument.origin);
    if (op == Op::log1p && argument.value.low >= 0 && argument.excess == 0) return through_zero(value, 1);
    double gap = op == Op::log1p   ? 1 + argument.value.low
                 : op == Op::acosh ? argument.value.low - 1
                                   : 1 - argument.value.max_magnitude();
    if (gap < kLeastRemainder && op == Op::log1p && growth_of(node()[0], problem_.inputs) >= 0 &&
        argument.value.high > 0) {
      require(Kind::no_cancellation, index_, Hazard::singularity);
      gap = kLeastRemainder;
    }
    if (gap < kLeastRemainder) return fail(Hazard::singularity, index_);
    const double slope = 1.1 / std::min(gap, 1.0);
    if (op == Op::acos || op == Op::acosh)
      return measured_by_at_least_one(value, slope * argument.error(), argument);
    return through_zero(value, slope);
  }

  // The result's error before its own rounding.
  Enclosure propagated(const Range& value) {
    switch (node().op) {
      case Op::add:
      case Op::subtract:
        return sum(value);
      case Op::multiply:
        return product(operand(0), operand(1), value);
      case Op::divide:
        return quotient(value);
      case Op::sqrt:
        return fixed_power(0.5, value);
      case Op::rsqrt:
        return fixed_power(-0.5, value);
      case Op::cbrt:
        return fixed_power(1.0 / 3, value);
      case Op::pow:
      case Op::powr:
        return power(value);
      case Op::hypot: {
        Enclosure result = either(operand(0), operand(1), value);
        result.exactness = Exactness::inexact;
        result.absolute *= 2;
        if (result.excess > 0) result.relative *= 2;
        return result;
      }
      case Op::log:
      case Op::log2:
      case Op::log10:
        return logarithm(value);
      case Op::atan2:
        return measured(value,
                        compounded(strictly_relative(0).relative, strictly_relative(1).relative) * 1.01);
      case Op::tanh:
      case Op::atan:
      case Op::erf:
      case Op::asinh:
        // All but asinh have reached their limits by 2^30.
        if (operand(0).overflow_at < (node().op == Op::asinh ? HUGE_VAL : 0x1p30))
          return fail(Hazard::overflow, operand(0).origin);
        return through_zero(value, node().op == Op::erf ? 1.13 : 1);
      case Op::asin:
      case Op::acos:
      case Op::acosh:
      case Op::atanh:
      case Op::log1p:
        return operand(0).is_exact() ? measured(value) : near_edge(value);
      default:
        break;
    }
    const Family family = operation(node().op).family;
    if (family == Family::exponential) return exponential(value);
    return family == Family::periodic ? periodic(value) : fail(Hazard::amplification, index_);
  }

  // `last` is the part of the error, in ulps, that the rounding of the written form makes up for.
  void check_error(const Enclosure& result, double last) {
    if (result.excess > 0)
      for (const unsigned sum : result.suspects) require(Kind::no_cancellation, sum, Hazard::cancellation);
    if (!(result.absolute <= kUnderflowAllowance)) fail(Hazard::underflow, result.origin);
    if (!(result.relative <= tolerance())) fail(Hazard::amplification, result.origin);
    if (result_.hazard != Hazard::none) return;
    const double ulps = std::max(std::ceil(result.relative / kRoundoff - last - 0x1p-10), 1.0);
    result_.bound.ulps = std::max(result_.bound.ulps, static_cast<unsigned>(ulps));
    result_.bound.of_term |= result.excess > 0;
  }

  void conclude(Enclosure result) {
    if (result.exactness != Exactness::inexact) return;
    if (problem_.demand == Demand::relative) {
      result = relative(index_);
      if (result.absolute > 0) fail(Hazard::underflow, result.origin);
    }
    if (result.overflow_at < FLT_MAX * (1 - kTolerance)) fail(Hazard::overflow, result.origin);
    const bool rounds_last = problem_.arithmetic.ulps(node().op) == 0.5 && !scales_by_power_of_two(node());
    check_error(result, rounds_last ? 0.5 : 0);
    if (problem_.demand == Demand::exact) fail(Hazard::inexact, index_);
  }

  const Problem& problem_;
  std::map<unsigned, Cancellation>& cancellations_;
  llvm::ArrayRef<Range> box_;
  std::vector<Enclosure> steps_;
  unsigned index_ = 0;
  Analysis result_;
};

Analysis ErrorAnalysis::operator()(llvm::ArrayRef<Range> box) { return Pass(*this, box).run(); }

}  // namespace kernfit::numerics
