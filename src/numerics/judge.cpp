// Is float enough for this expression? Only a proof (error_bound.h) says yes. It is tried with less and less
// left to the data, and the first attempt that succeeds gives the level:
//
//     safe, rounding   every finite input that the code allows, or that the user has stated
//     likely           inputs of ordinary size, and then conditions such as "this sum does not cancel"
//     unsafe           no proof, or ordinary inputs that break a condition (witness.h)
//
// Interval arithmetic forgets that the x of `x + 0.04 * x * x * x` is one value. So a box that fails is
// bisected along the inputs that occur more than once, by sign and then by exponent.
#include "numerics/judge.h"

#include <llvm/ADT/STLExtras.h>

#include <cfloat>

#include "base/error.h"
#include "numerics/witness.h"

namespace kernfit::numerics {
namespace {

using report::Safety;

// Of one attempt: boxes, and steps in all of them.
constexpr size_t kMostBoxes = 96;
constexpr size_t kMostSteps = 4000;
constexpr size_t kLongestFormula = 48;
constexpr size_t kMostNamedSums = 3;

using Box = std::vector<Range>;

// The functions that are short for a formula, as that formula.
Expr expanded(Expr expr) {
  for (Expr& operand : expr.operands) operand = expanded(std::move(operand));
  if (!expr.wide) return expr;
  const auto of = [](Op op, const Expr& left, const Expr& right) { return apply(op, {left, right}); };
  const auto clamped = [&](const Expr& value, const Expr& low, const Expr& high) {
    return of(Op::fmin, of(Op::fmax, value, low), high);
  };
  switch (expr.op) {
    case Op::fma:
    case Op::mad: {
      Expr product = of(Op::multiply, expr[0], expr[1]);
      product.fused = expr.op == Op::fma;
      Expr sum = of(Op::add, product, expr[2]);
      sum.rounding = expr.rounding;
      return sum;
    }
    case Op::mix:
      return of(Op::add, expr[0], of(Op::multiply, of(Op::subtract, expr[1], expr[0]), expr[2]));
    case Op::square:
      return of(Op::multiply, expr[0], expr[0]);
    case Op::fdim:
      return of(Op::fmax, of(Op::subtract, expr[0], expr[1]), constant(0));
    case Op::clamp:
      return clamped(expr[0], expr[1], expr[2]);
    case Op::degrees:
    case Op::radians:
      return of(Op::multiply, expr[0], constant(operation(expr.op).value({1})));
    case Op::smoothstep: {
      const Expr share =
          of(Op::divide, of(Op::subtract, expr[2], expr[0]), of(Op::subtract, expr[1], expr[0]));
      const Expr t = clamped(share, constant(0), constant(1));
      return of(Op::multiply, of(Op::multiply, t, t),
                of(Op::subtract, constant(3), of(Op::multiply, constant(2), t)));
    }
    default:
      return expr;
  }
}

// How much a range gains from being halved; 0 if it cannot be.
double width(const Range& range) {
  if (range.has_both_signs()) return HUGE_VAL;
  const double binades = std::log2(range.max_magnitude()) - std::log2(std::max(range.least, DBL_MIN));
  return binades > 1 ? binades : 0;
}

std::array<Range, 2> halves(const Range& range) {
  if (range.has_both_signs()) return {intersection(range, {.low = 0}), intersection(range, {.high = 0})};
  const double least = std::max(range.least, DBL_MIN);
  const double greatest = std::min(range.max_magnitude(), DBL_MAX);
  const double middle = least < 1 && greatest > 1 ? 1 : std::sqrt(least) * std::sqrt(greatest);
  return {intersection(range, range.low < 0 ? Range{.high = -middle} : Range{.low = middle}),
          intersection(range, Range::magnitudes(0, middle))};
}

class Bisection {
 public:
  explicit Bisection(const Problem& problem)
      : problem_(problem),
        analyse_(problem),
        boxes_left_(std::min(kMostBoxes, kMostSteps / problem.tape.steps().size())) {
    for (const Tape::Step& step : problem.tape.steps()) {
      if (step.node->op != Op::input) continue;
      if (step.is_shared) splittable_.push_back(step.node->input);
      if (const auto limit = problem.inputs[step.node->input].below) splittable_.push_back(*limit);
    }
  }

  Analysis prove(Box box) {
    for (const auto [input, range] : llvm::zip(problem_.inputs, box))
      if (input.below) range.high = std::max(range.low, std::min(range.high, box[*input.below].high));
    Analysis whole = analyse_(box);
    const auto widest =
        std::ranges::max_element(splittable_, {}, [&](unsigned input) { return width(box[input]); });
    if (whole.hazard == Hazard::none || boxes_left_ < 2 || widest == splittable_.end() ||
        width(box[*widest]) == 0)
      return whole;
    boxes_left_ -= 2;
    Analysis all;
    for (const Range& half : halves(box[*widest])) {
      box[*widest] = half;
      Analysis part = prove(box);
      if (part.hazard != Hazard::none) return part;
      all.bound.include(part.bound);
      all.conditions.merge(part.conditions);
    }
    return all;
  }

 private:
  const Problem& problem_;
  ErrorAnalysis analyse_;
  size_t boxes_left_;
  std::vector<unsigned> splittable_;
};

// What one attempt takes for granted.
struct Premises {
  bool stated = false;
  int decades = 0;  // inputs lie within so many powers of ten of 1; 0 for no limit
  bool conditions = false;
  bool limited_powers = false;
  double integers_below = 0;        // 0 for no limit
  bool clear_of_underflow = false;  // no float operand lies below kLeastCertainOperand
};

bool is_about_range(Hazard hazard) { return hazard == Hazard::overflow || hazard == Hazard::underflow; }

class Judge {
 public:
  Judge(const Expr& expr, llvm::ArrayRef<Input> inputs, const Arithmetic& arithmetic, Demand demand)
      : expr_(expanded(expr)), tape_(expr_), inputs_(inputs), arithmetic_(arithmetic), demand_(demand) {}

  Verdict run() {
    if (attempt({})) return accept({});
    if (reads([](const Input& input) { return input.stated.has_value(); }) && attempt({.stated = true}))
      return accept({.stated = true});

    // Halving a float is exact, unless it is so small that it has lost its last digits already.
    if (const Premises normal{.stated = true, .clear_of_underflow = true};
        contains(expr_, scales_by_power_of_two) && attempt(normal) && last_.bound.ulps == 0)
      return accept(normal);

    const bool extreme = has_extreme_constant();
    Premises premises{.stated = true, .decades = extreme ? 0 : 9};
    if (attempt(premises)) return accept(premises);
    // With half as large an integer, `width - 0.5` is exact too.
    for (const double limit : {kWholeFloats, kWholeFloats / 2})
      for (const int decades : {0, premises.decades})
        if (const Premises counts{.stated = true, .decades = decades, .integers_below = limit};
            demand_ == Demand::exact && may_assume_small_integers() && attempt(counts))
          return accept(counts);
    premises.conditions = true;
    while (!attempt(premises))
      if (!strengthen(premises))
        return refuse(extreme && is_about_range(last_.hazard) ? Hazard::extreme_constant : last_.hazard);
    if (auto witness = find_ordinary_failure(problem(premises), box(premises), last_.conditions))
      return {.safety = Safety::unsafe, .hazard = Hazard::cancellation, .witness = std::move(witness)};
    const Verdict verdict = accept(premises);
    const Premises unlimited{.stated = true, .conditions = true, .integers_below = premises.integers_below};
    return premises.decades == 9 && !premises.limited_powers && attempt(unlimited) ? accept(unlimited)
                                                                                   : verdict;
  }

 private:
  bool reads(llvm::function_ref<bool(const Input&)> test) const {
    return llvm::any_of(tape_.steps(), [&](const Tape::Step& step) {
      return step.node->op == Op::input && test(inputs_[step.node->input]);
    });
  }

  bool has(llvm::function_ref<bool(const Expr&)> test) const {
    return llvm::any_of(tape_.steps(), [&](const Tape::Step& step) { return test(*step.node); });
  }

  // A tiny constant that is only added or compared is an epsilon, and says nothing of the data.
  bool has_extreme_constant() const {
    return reads([](const Input& input) { return input.extreme; }) || has([](const Expr& node) {
             return llvm::any_of(node.operands, [&](const Expr& operand) {
               return operand.op == Op::constant && is_extreme(operand.value) &&
                      (is_product(node.op) || (is_sum(node.op) && std::abs(operand.value) > 1));
             });
           });
  }

  static bool is_large_count(const Input& input) {
    const double largest = input.stated.value_or(input.range).max_magnitude();
    return input.kind == Input::Kind::integer && largest > kWholeFloats && largest <= 0x1p32;
  }

  // Whether the range of an input is left to the default assumption.
  static bool is_unlimited(const Input& input) {
    const Range range = input.stated.value_or(input.range);
    return input.kind != Input::Kind::integer && (range.least < FLT_MIN || range.max_magnitude() >= FLT_MAX);
  }

  // Assumes a little more, if that could lift the last hazard.
  bool strengthen(Premises& premises) const {
    if (is_about_range(last_.hazard) && premises.decades > 0) {
      const auto is_power = [](const Expr& node) {
        return operation(node.op).family == Family::exponential &&
               (node.op != Op::pow || node[1].op != Op::constant);
      };
      if (!premises.limited_powers && has(is_power)) return premises.limited_powers = true;
      // Where ordinary inputs leave float's range, someone who declared a double had a reason to.
      const bool declared = has([](const Expr& node) { return node.op == Op::copy; });
      if (declared || premises.decades <= 4) return false;
      premises.decades = premises.decades > 6 ? 6 : 4;
      return true;
    }
    const bool helps =
        llvm::is_contained({Hazard::large_integer, Hazard::singularity, Hazard::step}, last_.hazard);
    if (!helps || premises.integers_below > 0 || !may_assume_small_integers()) return false;
    premises.integers_below = kWholeFloats;
    return true;
  }

  // Not so beside a constant such as 2^-32, nor where the result is a count itself, as in ceil(n / 2.0).
  bool may_assume_small_integers() const {
    if (has([](const Expr& node) { return !node.operands.empty() && node.rounding != Rounding::nearest; }))
      return reads(is_large_count);
    return reads(is_large_count) && !has([](const Expr& node) {
             const double size = std::abs(node.value);
             return size >= kWholeFloats || (size > 0 && size <= 1 / kWholeFloats) ||
                    (node.wide && operation(node.op).family == Family::step);
           });
  }

  Problem problem(const Premises& premises) const {
    return {tape_,
            inputs_,
            arithmetic_,
            demand_,
            premises.conditions,
            premises.limited_powers ? std::pow(10, 2 * premises.decades) : HUGE_VAL,
            premises.clear_of_underflow ? kLeastCertainOperand : 0};
  }

  Box box(const Premises& premises) const {
    Box ranges;
    for (const Input& input : inputs_) {
      const Range known = premises.stated ? input.stated.value_or(input.range) : input.range;
      const double limit = std::pow(10, premises.decades);
      Range assumed =
          premises.clear_of_underflow ? intersection(known, {.least = kLeastCertainOperand}) : known;
      if (premises.decades > 0 && is_unlimited(input))
        assumed = intersection(known, Range::magnitudes(1 / limit, limit));
      if (premises.integers_below > 0 && is_large_count(input))
        assumed = intersection(known, Range::magnitudes(1, premises.integers_below - 1));
      ranges.push_back(assumed.is_empty() || assumed.least > assumed.max_magnitude() ? known : assumed);
    }
    return ranges;
  }

  bool attempt(const Premises& premises) {
    const Problem posed = problem(premises);
    last_ = Bisection(posed).prove(box(premises));
    return last_.hazard == Hazard::none;
  }

  std::string quoted(const Expr& part) const {
    const std::string text = to_text(part, inputs_);
    return "`" + (text.size() > kLongestFormula ? text.substr(0, kLongestFormula - 3) + "..." : text) + "`";
  }

  std::string text_of(const Condition& condition) const {
    using enum Condition::Kind;
    const Expr& node = *tape_.steps()[condition.step].node;
    switch (condition.kind) {
      case no_cancellation:
        return formatted("{0} keeps at least 1% of its largest term",
                         quoted(node.op == Op::log1p ? apply(Op::add, {constant(1), node[0]}) : node));
      case off_zero:
        return quoted(node) + " stays 0.01 away from 0";
      case off_one:
        return quoted(node) + " stays 1% away from 1";
      case small_angle:
        return formatted("the angle of {0} stays within 100 radians", quoted(node));
      case small_angle_terms:
        return formatted("the terms of the angle of {0} stay within 100 radians", quoted(node));
      case acute_angle:
        return formatted("the angle {0} stays within 1.5 radians", quoted(node));
      case small_exponent:
        return formatted("the terms of the exponent {0} stay below 100", quoted(node));
      case positive_base:
        return quoted(node) + " is not negative";
      case off_threshold:
        return quoted(node) + " may go either way where its sides are that close";
      case below_whole_floats:
        return quoted(node) + " is below 16777216 in size";
      case off_integers:
        return formatted("double does not round {0} to an integer", quoted(node));
    }
    return {};
  }

  Verdict accept(const Premises& premises) const {
    Verdict verdict{last_.bound.ulps == 0 && !premises.stated ? Safety::safe : Safety::rounding, last_.bound};
    verdict.uses_stated_ranges =
        premises.stated && reads([](const Input& input) { return input.stated.has_value(); });
    if (premises.decades > 0 && reads(is_unlimited))
      verdict.assume(formatted("inputs are 0 or between 1e-{0} and 1e{0} in size", premises.decades));
    if (premises.limited_powers)
      verdict.assume(formatted("exponentials are between 1e-{0} and 1e{0}", 2 * premises.decades));
    if (premises.integers_below > 0)
      verdict.assume(formatted("integers are below {0}", std::lround(premises.integers_below)));
    const auto is_about_sum = [](const Condition& condition) {
      return condition.kind == Condition::Kind::no_cancellation;
    };
    // A condition on a sum covers its partial sums.
    std::set<Condition> conditions = last_.conditions;
    for (const Condition& condition : llvm::make_filter_range(last_.conditions, is_about_sum))
      if (const Tape::Step& step = tape_.steps()[condition.step]; is_sum(step.node->op))
        for (const unsigned operand : {step.operands[0], step.operands[1]})
          conditions.erase({operand, condition.kind});
    const bool many_sums = llvm::count_if(conditions, is_about_sum) > std::ptrdiff_t{kMostNamedSums};
    for (const Condition& condition : conditions)
      verdict.assume(many_sums && is_about_sum(condition) ? "each sum keeps at least 1% of its largest term"
                                                          : text_of(condition));
    if (verdict.safety == Safety::rounding && verdict.bound.ulps > kMostRoundingUlps)
      verdict.assume("three or four correct digits are enough");
    return verdict;
  }

  Verdict refuse(Hazard hazard) {
    // Where only an exact result will do, the first rounding is reason enough.
    if (demand_ == Demand::exact && !is_discontinuous(expr_.op)) {
      hazard = Hazard::inexact;
      last_ = {hazard, static_cast<unsigned>(tape_.steps().size() - 1)};
    }
    Verdict verdict{.safety = Safety::unsafe, .hazard = hazard};
    verdict.witness = find_witness(problem({}), box({.stated = true}), last_.hazard, last_.culprit);
    const auto is_rounded_integer = [&](const std::pair<unsigned, double>& value) {
      return inputs_[value.first].kind == Input::Kind::integer && !is_float(value.second);
    };
    if (hazard == Hazard::step && verdict.witness &&
        llvm::any_of(verdict.witness->values, is_rounded_integer))
      verdict.hazard = Hazard::large_integer;
    return verdict;
  }

  Expr expr_;
  Tape tape_;
  llvm::ArrayRef<Input> inputs_;
  Arithmetic arithmetic_;
  Demand demand_;
  Analysis last_;
};

}  // namespace

Verdict judge(const Expr& expr, llvm::ArrayRef<Input> inputs, const Arithmetic& arithmetic, Demand demand) {
  return Judge(expr, inputs, arithmetic, demand).run();
}

std::optional<Witness> witness_for(const Expr& expr, llvm::ArrayRef<Input> inputs,
                                   const Arithmetic& arithmetic) {
  const Tape tape(expr);
  Box box;
  for (const Input& input : inputs) box.push_back(input.stated.value_or(input.range));
  return find_witness({tape, inputs, arithmetic}, box, Hazard::amplification, tape.steps().size() - 1);
}

}  // namespace kernfit::numerics
