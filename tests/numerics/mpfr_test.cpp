// The proofs against MPFR, which shares no code with them. At 24 bits, and with float's overflow and
// underflow, MPFR is the narrowed form; at 53 bits it is the written form, and at 400 the exact value.

#include <gmock/gmock.h>
#include <llvm/ADT/STLExtras.h>
#include <mpfr.h>

#include <cfloat>
#include <map>
#include <random>

#include "formula.h"
#include "numerics/judge.h"
#include "numerics/rewrite.h"

namespace kernfit::numerics {
namespace {

using report::Safety;

constexpr int kFloat = 24;
constexpr int kDouble = 53;
constexpr int kExact = 400;

class Real {
 public:
  explicit Real(int bits) { mpfr_init2(value_, bits); }
  Real(Real&& other) noexcept : Real(kFloat) { mpfr_swap(value_, other.value_); }
  ~Real() { mpfr_clear(value_); }

  operator mpfr_ptr() { return value_; }
  double get() const { return mpfr_get_d(value_, MPFR_RNDN); }

 private:
  mpfr_t value_;
};

struct Oracle {
  const Point& point;
  int bits;                 // of the wide nodes
  int float_bits = kFloat;  // of the others
  bool fuses = false;       // a product that is added to something is not rounded
  bool is_finite = true;    // in every step
  std::map<const Expr*, double> values;

  Real operator()(const Expr& expr, bool is_term = false) {
    static const std::map<Op, int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)> kUnary = {
        {Op::negate, mpfr_neg}, {Op::fabs, mpfr_abs},       {Op::sqrt, mpfr_sqrt},   {Op::exp, mpfr_exp},
        {Op::log, mpfr_log},    {Op::expm1, mpfr_expm1},    {Op::log1p, mpfr_log1p}, {Op::sin, mpfr_sin},
        {Op::cos, mpfr_cos},    {Op::sinpi, mpfr_sinpi},    {Op::cospi, mpfr_cospi}, {Op::tanh, mpfr_tanh},
        {Op::cosh, mpfr_cosh},  {Op::erf, mpfr_erf},        {Op::erfc, mpfr_erfc},   {Op::atan, mpfr_atan},
        {Op::cbrt, mpfr_cbrt},  {Op::rsqrt, mpfr_rec_sqrt}, {Op::sinh, mpfr_sinh},   {Op::log2, mpfr_log2},
        {Op::asin, mpfr_asin},  {Op::acos, mpfr_acos},      {Op::exp2, mpfr_exp2}};
    static const std::map<Op, int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)> kBinary = {
        {Op::add, mpfr_add},  {Op::subtract, mpfr_sub}, {Op::multiply, mpfr_mul}, {Op::divide, mpfr_div},
        {Op::fmax, mpfr_max}, {Op::fmin, mpfr_min},     {Op::pow, mpfr_pow},      {Op::hypot, mpfr_hypot}};
    const int own_bits = fuses && is_term && expr.wide && expr.op == Op::multiply ? kDouble
                         : expr.wide                                              ? bits
                                                                                  : float_bits;
    // A float result is computed with more digits, and then rounded into float's range.
    Real result(own_bits == kFloat ? kDouble : own_bits);
    if (expr.operands.empty())
      mpfr_set_d(result, expr.op == Op::input ? point[expr.input] : expr.value, MPFR_RNDN);
    else if (expr.operands.size() == 1)
      kUnary.at(expr.op)(result, (*this)(expr[0]), MPFR_RNDN);
    else
      kBinary.at(expr.op)(result, (*this)(expr[0], is_sum(expr.op)), (*this)(expr[1]), MPFR_RNDN);
    if (own_bits != kExact)
      mpfr_set_d(result, own_bits == kFloat ? mpfr_get_flt(result, MPFR_RNDN) : result.get(), MPFR_RNDN);
    is_finite &= std::isfinite(values[&expr] = result.get());
    return result;
  }

  // As docs/fixes.md defines it.
  double largest_term(const Expr& expr) const {
    const double own = std::abs(values.at(&expr));
    if (!expr.wide) return own;
    if (is_sum(expr.op) || llvm::is_contained({Op::fmax, Op::fmin, Op::hypot}, expr.op))
      return std::max({own, largest_term(expr[0]), largest_term(expr[1])});
    if (llvm::is_contained({Op::negate, Op::fabs, Op::tanh, Op::atan, Op::erf, Op::log1p, Op::asin}, expr.op))
      return std::max(own, largest_term(expr[0]));
    if (expr.op == Op::multiply) return largest_term(expr[0]) * largest_term(expr[1]);
    if (expr.op == Op::pow && expr[1].op == Op::constant && expr[1].value >= 2)
      return std::pow(largest_term(expr[0]), expr[1].value);
    if (expr.op == Op::divide) return largest_term(expr[0]) / std::abs(values.at(&expr[1]));
    const bool counts_as_one =
        operation(expr.op).family == Family::periodic ||
        llvm::is_contained({Op::log, Op::log2, Op::acos, Op::expm1, Op::sinh}, expr.op);
    return std::max(own, counts_as_one ? 1.0 : 0.0);
  }
};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string formula(int depth) {
    if (depth == 0 || pick(6) == 0)
      return one_of({"x", "y", "z", "x", "y", "x", "k", "b", "0.1", "0.7", "2.0", "1.0", "0.5", "3.3", "1e-3",
                     "250.0", "1e-20", "1e20"});
    if (pick(4) == 0)
      return one_of({"sqrt",  "exp",  "log",  "sin",  "tanh",  "atan",  "fabs",
                     "-",     "cos",  "erf",  "erfc", "expm1", "log1p", "cbrt",
                     "rsqrt", "sinh", "log2", "asin", "acos",  "exp2",  "cospi"}) +
             "(" + formula(depth - 1) + ")";
    const std::string left = formula(depth - 1);
    const std::string op = one_of({"+", "-", "*", "*", "*", "/", "+", ","});
    return (op == "," ? one_of({"fmax", "fmin", "pow", "hypot"}) : "") + "(" + left + op +
           formula(depth - 1) + ")";
  }

  // Inputs that are extreme together: each is at an end of the range, anywhere in it, ordinary, or close to
  // the one before.
  Point point(llvm::ArrayRef<Input> inputs, double least, double greatest) {
    Point values;
    const size_t ordinary = pick(4);
    for (const Input& input : inputs) {
      const double share = pick(2000001) / 2e6;
      const double sizes[] = {greatest,
                              greatest * share,
                              least,
                              0,
                              1,
                              least * std::pow(greatest / least, share),
                              std::exp2(16 * share - 8),
                              values.empty() ? 2 : std::abs(values.back()) * (1 + 1e-6 * share)};
      double size = sizes[pick(3) < ordinary ? 6 : pick(std::size(sizes))];
      if (size != 0) size = std::clamp(size, least, greatest);
      const double value = std::clamp(pick(2) ? size : -size, input.range.low, input.range.high);
      values.push_back(input.kind == Input::Kind::integer ? std::round(value) : to_float(value));
    }
    return values;
  }

 private:
  size_t pick(size_t count) { return random_() % count; }
  std::string one_of(std::initializer_list<const char*> words) { return words.begin()[pick(words.size())]; }

  std::mt19937 random_;
};

// Whether `narrowed` is as close to `expected` as the verdict says. Infinity counts as 2^128.
bool is_within(const Verdict& verdict, double narrowed, double expected, double largest_term) {
  if (verdict.bound.ulps == 0) return narrowed == to_float(expected);
  const auto finite = [](double value) { return std::clamp(value, -0x1p128, 0x1p128); };
  const double scale =
      std::max(verdict.bound.of_term ? largest_term : std::abs(expected), std::abs(finite(narrowed)));
  const double ulp = std::ldexp(1, std::ilogb(std::max<double>(scale, FLT_MIN)) - 23);
  return std::abs(finite(narrowed) - finite(to_float(expected))) <=
         verdict.bound.ulps * ulp + kUnderflowAllowance;
}

// The assumptions of a verdict, read from the words that the user is shown.
class Claim {
 public:
  Claim(const Verdict& verdict, const Formula& formula)
      : least(verdict.safety == Safety::safe ? FLT_TRUE_MIN : kLeastCertainOperand), formula_(formula) {
    for (const llvm::StringRef text : verdict.assumptions) {
      const llvm::StringRef quoted = text.split('`').second.split('`').first;
      const double power = std::pow(10, std::atoi(text.rsplit("1e").second.str().c_str()));
      if (text.starts_with("inputs are")) {
        least = 1.001 / power;
        greatest = 0.999 * power;
      } else if (text.starts_with("exponentials")) {
        largest_power_ = power;
      } else if (text.starts_with("integers")) {
        largest_integer_ = std::stod(text.rsplit(' ').second.str()) - 1;
      } else if (quoted.ends_with("...") || text.starts_with("each sum")) {
        is_readable = false;
      } else if (!quoted.empty()) {
        conditions_.emplace_back(text, Formula(quoted, formula.inputs).expr);
      }
    }
  }

  // `written` has evaluated the formula.
  bool covers(const Oracle& written) const {
    const auto is_beyond = [&](const Expr& part) {
      const double size = std::abs(written.values.at(&part));
      const Family family = operation(part.op).family;
      if (part.op == Op::input && formula_.inputs[part.input].kind == Input::Kind::integer)
        return size > largest_integer_;
      if (family == Family::periodic) return std::abs(written.values.at(&part[0])) > 0x1p64;
      if (family == Family::exponential && (size > largest_power_ || size < 1 / largest_power_)) return true;
      return !part.wide && size > 0 && size < std::min(least, kLeastCertainOperand);
    };
    return !contains(formula_.expr, is_beyond) && llvm::all_of(conditions_, [&](const auto& condition) {
      return holds(condition.first, condition.second, written.point);
    });
  }

  double least;
  double greatest = FLT_MAX;
  bool is_readable = true;

 private:
  static bool holds(llvm::StringRef text, const Expr& part, const Point& point) {
    Oracle oracle{point, kDouble};
    const double value = oracle(part).get();
    if (text.contains("1% of its largest term")) return std::abs(value) >= oracle.largest_term(part) / 100;
    if (text.contains("0.01 away from 0")) return std::abs(value) >= 0.01;
    if (text.contains("1% away from 1")) return std::abs(value - 1) >= 0.01;
    if (text.contains("not negative")) return value >= 0;
    if (text.contains("terms of the exponent")) return oracle.largest_term(part) < 100;
    EXPECT_TRUE(text.contains("100 radians")) << text.str();
    const double angle = text.contains("terms") ? oracle.largest_term(part[0]) : oracle.values.at(&part[0]);
    return std::abs(angle) * (part.op == Op::cospi ? M_PI : 1) <= 100;
  }

  const Formula& formula_;
  double largest_power_ = HUGE_VAL;
  double largest_integer_ = HUGE_VAL;
  std::vector<std::pair<llvm::StringRef, Expr>> conditions_;
};

TEST(AgainstMpfr, ProvedBoundsHoldForRandomExpressionsAtExtremeInputs) {
  const char* more = std::getenv("KERNFIT_EXHAUSTIVE");
  Generator generator(2027);
  size_t checked = 0;
  size_t proved = 0;
  size_t assuming = 0;
  for (int trial = 0; trial < (more ? 30000 : 1000); ++trial) {
    const std::string text = generator.formula(2 + trial % 3);
    const Formula formula(text);
    if (!formula.expr.wide || formula.inputs.empty() ||
        contains(formula.expr, [](const Expr& part) { return !std::isfinite(part.value); }))
      continue;
    const Verdict verdict = judge(formula.expr, formula.inputs, {});
    const Claim claim(verdict, formula);
    if (verdict.safety == Safety::unsafe || !claim.is_readable || verdict.bound.moves_guard) continue;
    ++proved;
    assuming += verdict.safety == Safety::likely;
    for (int sample = 0; sample < 60; ++sample) {
      const Point point = generator.point(formula.inputs, claim.least, claim.greatest);
      Oracle written{point, kDouble};
      const double expected = written(formula.expr).get();
      if (!written.is_finite || std::abs(expected) > FLT_MAX || !claim.covers(written)) continue;
      ++checked;
      const double narrowed = Oracle{point, kFloat, kFloat, sample % 2 == 0}(formula.expr).get();
      if (is_within(verdict, narrowed, expected, written.largest_term(formula.expr))) continue;
      ADD_FAILURE() << text << " is not " << describe(verdict, formula.inputs) << " ("
                    << testing::PrintToString(verdict.assumptions) << ") at " << testing::PrintToString(point)
                    << ": " << expected << " becomes " << narrowed;
      break;
    }
  }
  EXPECT_GT(checked, 10000U);
  RecordProperty("formulas", std::to_string(proved));
  RecordProperty("likely", std::to_string(assuming));
  RecordProperty("points", std::to_string(checked));
}

TEST(AgainstMpfr, StableFormsStayWithinTheirBoundOfTheExactValue) {
  Generator generator(7);
  for (const char* text : {"0.5*x*(1.0+tanh(0.7978845608*(x+0.044715*x*x*x)))",
                           "x*0.5*(1.0+tanh(sqrt(2.0/pi)*(x+0.044715*pow(x,3.0))))",
                           "x*(0.5+0.5*tanh(0.8*x))",
                           "x*(1.0-tanh(0.8*x))/2.0",
                           "(1.0+tanh(0.8*x))/2.0",
                           "0.5*x*(1.0+erf(x/sqrt(2.0)))",
                           "1.0-erf(x*0.3)",
                           "1.0-pow(tanh(0.3*x),2.0)",
                           "log(1.0+exp(0.3*x))/0.3",
                           "log(exp(-0.3*x)+1.0)",
                           "log2(1.0+fabs(x)*0.1)",
                           "exp(0.5*x)/(1.0+exp(0.5*x))",
                           "b*exp(0.5*x)/(exp(0.5*x)+1.0)",
                           "1.0-exp(-0.1*x)",
                           "3.0*exp(0.1*x)-3.0",
                           "1.0-cos(0.001*b)",
                           "2.0/(1.0+exp(-0.3*x))-1.0",
                           "1.0-2.0/(exp(0.3*x)+1.0)",
                           "(1.0-exp(0.3*x))/(1.0+exp(0.3*x))",
                           "(exp(0.3*x)-exp(-(0.3*x)))/(exp(0.3*x)+exp(-(0.3*x)))",
                           "sqrt(pow(x,2.0)+pow(y,2.0))",
                           "sqrt(1.0*x*x+1.0*y*y)",
                           "1.0-1.0/(1.0+exp(-0.3*x))",
                           "cos(b*pi/180.0)"}) {
    const Formula formula(text);
    const Expr stable = with_stable_forms(formula.expr, formula.inputs, {});
    const Verdict verdict = judge(stable, formula.inputs, {});
    ASSERT_FALSE(same(stable, formula.expr)) << text;
    ASSERT_NE(verdict.safety, Safety::unsafe) << text << ": " << describe(verdict, formula.inputs);
    ASSERT_THAT(verdict.assumptions, testing::Each(testing::StartsWith("inputs are"))) << text;
    for (int sample = 0; sample < 60; ++sample) {
      // Beyond these sizes even 400 bits cancel.
      const Point point = generator.point(formula.inputs, 1e-9, 200);
      Oracle reference{point, kDouble};
      reference(stable);
      const double exact = Oracle{point, kExact, kExact}(formula.expr).get();
      EXPECT_TRUE(
          is_within(verdict, Oracle{point, kFloat}(stable).get(), exact, reference.largest_term(stable)))
          << text << " at " << testing::PrintToString(point);
    }
  }
}

// The float result of a step that is rounded in a direction.
double directed_result(const Expr& last, const Point& point) {
  Oracle oracle{point, kFloat};
  const mpfr_rnd_t direction = last.rounding == Rounding::up     ? MPFR_RNDU
                               : last.rounding == Rounding::down ? MPFR_RNDD
                                                                 : MPFR_RNDZ;
  Real result(kFloat);
  if (last.op == Op::fma)
    mpfr_fma(result, oracle(last[0]), oracle(last[1]), oracle(last[2]), direction);
  else
    (last.op == Op::add        ? mpfr_add
     : last.op == Op::subtract ? mpfr_sub
                               : mpfr_mul)(result, oracle(last[0]), oracle(last[1]), direction);
  return mpfr_get_flt(result, direction);
}

TEST(AgainstMpfr, DirectedArithmeticGivesTheSameInteger) {
  std::mt19937 random(1);
  for (const char* text : {"floor(x+0.5)", "trunc(x+0.5)", "ceil(x-0.5)", "trunc(x*255.0+0.5)", "ceil(x*1.5)",
                           "floor(0.5-x*3.0)", "trunc(x*3.0f+0.5)"}) {
    const Formula formula(text);
    const std::optional<Expr> directed = with_directed_arithmetic(formula.expr, formula.inputs);
    ASSERT_TRUE(directed) << text;
    const Verdict verdict = judge(apply(Op::to_integer, {*directed}), formula.inputs, {});
    ASSERT_LE(verdict.safety, Safety::likely) << text;
    const auto written = [&](double x) { return Oracle{{x}, kDouble}(formula.expr[0]).get(); };
    const auto cut = [&](double value) { return operation(formula.expr.op).value({value}); };
    for (int sample = 0; sample < 600; ++sample) {
      // The floats around the x at which the result passes an integer of any size.
      const double whole = std::ldexp(static_cast<int32_t>(random()), -static_cast<int>(random() % 32));
      auto x = static_cast<float>((std::round(whole) - written(0)) / (written(1) - written(0)));
      x = std::nextafter(x, -INFINITY);
      for (int step = 0; step < 3; ++step, x = std::nextafter(x, INFINITY))
        if (verdict.safety == Safety::safe || std::abs(written(x)) < kWholeFloats)
          ASSERT_EQ(cut(directed_result((*directed)[0], {x})), cut(written(x))) << text << " at " << x;
    }
  }
}

}  // namespace
}  // namespace kernfit::numerics
