#include "numerics/judge.h"

#include <gmock/gmock.h>

#include "formula.h"
#include "numerics/rewrite.h"

namespace kernfit::numerics {
namespace {

using report::Safety;
using testing::HasSubstr;

Verdict judged(const Formula& formula, const Arithmetic& arithmetic = {}) {
  return judge(with_directed_comparisons(formula.expr, formula.inputs, {}), formula.inputs, arithmetic);
}

std::string described(const char* text, const Arithmetic& arithmetic = {}) {
  const Formula formula(text);
  return describe(judged(formula, arithmetic), formula.inputs);
}

void expect_level(Safety level, std::initializer_list<const char*> texts) {
  for (const char* text : texts)
    EXPECT_EQ(judged(Formula(text)).safety, level) << text << ": " << described(text);
}

TEST(Judge, OneRoundingOfExactOperandsKeepsItsBits) {
  expect_level(Safety::safe, {"x*0.5", "1.0/x", "3.0-x", "fmax(x,0.1)", "-(x*1.5)", "x>0.1", "k>0.3",
                              "x<1e-300", "(b+0.5)*x", "int(b*0.5+0.5)", "sqrt(b)", "floor(fmax(x,0.5))",
                              "2.0*x>y", "k*0.5", "h*2.3283064365386963e-10"});
}

TEST(Judge, WhatOnlyLooksExactIsNotSafe) {
  expect_level(Safety::rounding, {"0.5*x+y", "x*y+1.0", "x*0.1", "pow(x,2.0)"});
  EXPECT_EQ(judged(Formula("1.0/x"), {.fast_math = true}).safety, Safety::rounding);
  EXPECT_EQ(judged(Formula("1.0/x"), {.library = Library::opencl}).safety, Safety::rounding);
}

TEST(Judge, ProvesOrdinaryExpressionsForEveryFloat) {
  expect_level(Safety::rounding,
               {"1.0/(1.0+x)", "x/(y+1e-8)", "1.0/sqrt(v+1e-5)", "log(p+1e-7)", "0.299*x+0.587*y+0.114*z",
                "1.0/(1.0+exp(-0.3*x))", "(k+0.5)/n", "1.055*pow(x,1.0/2.4)-0.055", "0.5*m*v*v", "x>y/2.0",
                "sin(b*0.01)", "x/(1.0+exp(-1.6*(x+0.044715*x*x*x)))"});
}

TEST(Judge, AssumesOrdinarySizesWhereExtremeOnesOverflow) {
  for (const char* text : {"x*d", "2.0*x-y", "(1.0*x+y)/2.0", "0.5*x*y/z", "a*x+(1.0-a)*y", "sqrt(9.81*x)"}) {
    EXPECT_EQ(judged(Formula(text)).safety, Safety::likely) << text;
    EXPECT_THAT(judged(Formula(text)).assumptions, testing::ElementsAre(HasSubstr("between 1e-9 and 1e9")))
        << text;
  }
}

TEST(Judge, NamesEachConditionThatItNeeds) {
  const std::pair<const char*, const char*> conditions[] = {{"sin(0.1*x)", "within 100 radians"},
                                                            {"x/(y+0.3)", "`y + 0.3` keeps"},
                                                            {"x-273.15", "`x - 273.15` keeps"},
                                                            {"x*0.001-y*0.001", "keeps at least 1%"},
                                                            {"x-1.00727646688", "`x - 1.00727646688` keeps"},
                                                            {"(x/3.0-1.0)*1000.0", "keeps"},
                                                            {"x*0.1>y", "may go either way"},
                                                            {"y*exp(0.1*x)", "exponentials are between"},
                                                            {"(k*1.0-j)*0.1", "below 16777216"},
                                                            {"log(1.0*x/y)", "away from 1"}};
  for (const auto& [text, condition] : conditions)
    EXPECT_THAT(judged(Formula(text)).assumptions, testing::Contains(HasSubstr(condition)))
        << text << ": " << described(text);
}

TEST(Judge, AStatedRangeTurnsAnAssumptionIntoAProof) {
  Formula gravity("6.674e-11*m*p/(r*r)");
  EXPECT_EQ(judged(gravity).hazard, Hazard::extreme_constant);
  for (Input& input : gravity.inputs) input.stated = Range::magnitudes(1, 1e12);
  EXPECT_EQ(describe(judged(gravity), gravity.inputs), "within 4 ulp, in the stated ranges");
  for (Input& input : gravity.inputs) input.stated = Range::magnitudes(1, 2e30);
  EXPECT_EQ(judged(gravity).safety, Safety::unsafe);
}

TEST(Judge, ABoundNamesTheMeasureThatHolds) {
  EXPECT_EQ(described("x*0.1"), "within 1 ulp");
  EXPECT_EQ(described("x*0.7+y"), "within 2 ulp of the largest term");
  EXPECT_THAT(described("exp(0.1*x)"), HasSubstr("tail of the exponential"));
}

TEST(Judge, TrapsAreRefusedWithAnInputThatShowsThem) {
  const std::pair<const char*, Hazard> traps[] = {
      {"log(1.0+x)", Hazard::cancellation},
      {"sqrt(1.0+x)-1.0", Hazard::cancellation},
      {"(x+1e8)-1e8", Hazard::cancellation},
      {"(1.0+x)*(1.0+y)-1.0", Hazard::cancellation},
      {"2.0/(1.0+exp(-2.0*x))-1.0", Hazard::cancellation},
      {"0.32*(v+47.13)/expm1(0.1*(v+47.13))", Hazard::cancellation},
      {"(x-d)*100.0", Hazard::chosen_double},
      {"1.0-pow(0.99999,k)", Hazard::amplification},
      {"x*1e30*1e-30", Hazard::extreme_constant},
      {"x*1e-30*1e-30*1e38", Hazard::extreme_constant},
      {"x/(y+1e-300)", Hazard::constant_range},
      {"acos(x*0.99999999)", Hazard::singularity},
      {"x==0.1", Hazard::comparison},
      {"int(x+0.5)", Hazard::step},
      {"floor(x*0.1)", Hazard::step},
      {"fmod(x,2.0*pi)", Hazard::step},
      {"ceil(n/2.0)", Hazard::large_integer},
      {"sin(2.0*pi*f*i/8000.0)", Hazard::growing_phase},
  };
  for (const auto& [text, hazard] : traps) {
    SCOPED_TRACE(std::string(text) + ": " + described(text));
    const Formula formula(text);
    const Verdict verdict = judged(formula);
    EXPECT_EQ(verdict.safety, Safety::unsafe);
    EXPECT_EQ(verdict.hazard, hazard);
    ASSERT_TRUE(verdict.witness);

    Point point(formula.inputs.size());
    for (const auto& [input, value] : verdict.witness->values) point[input] = value;
    const Values result = evaluate(Tape(formula.expr), point, {}).back();
    EXPECT_EQ(result.written, verdict.witness->written);
    EXPECT_NE(result.narrowed, to_float(result.written));
  }
}

TEST(Judge, AGuardAgainstInfinityMustSurvive) {
  expect_level(Safety::unsafe,
               {"log(1.0+1e-10-p)", "log(1.0-fmin(p,1.0-1e-10))", "1.0/(1.0-fmin(p,0.999999999))",
                "1.0/(1.000000001-p)", "1.0-p*0.999999999", "log(1.0-h/4294967296.0)"});
}

TEST(Judge, WitnessesArePlainNumbers) {
  EXPECT_THAT(described("int(x+0.5)"), HasSubstr("at x = 0.49999997, 0 becomes 1"));
  EXPECT_THAT(described("x==0.1"), HasSubstr("at x = 0.1, false becomes true"));
  EXPECT_THAT(described("sqrt(1.0+x)-1.0"), testing::ContainsRegex("at x = 1e-0[0-9],"));
  EXPECT_THAT(described("x*1e-300"), HasSubstr("1.00e-300 becomes 0"));
}

TEST(Judge, AGuardBoundsAPhase) {
  Formula twiddle("sin(2.0*pi*h/n)");
  EXPECT_EQ(judged(twiddle).safety, Safety::likely);
  twiddle.inputs[0].below = 1;
  EXPECT_EQ(judged(twiddle).safety, Safety::rounding);
}

TEST(Judge, FastMathCannotRaiseANegativeBase) {
  EXPECT_EQ(judged(Formula("pow(x,7.0)"), {.fast_math = true}).hazard, Hazard::negative_base);
  EXPECT_EQ(judged(Formula("pow(x,2.5)"), {.fast_math = true}).safety, Safety::rounding);
}

TEST(Products, AreFusedIntoASumThatTheyCouldOverflowBefore) {
  const Formula formula("x-0.5*t*v");
  const Expr fused = with_fused_sum(formula.expr);
  EXPECT_EQ(to_text(fused, formula.inputs), "fma(-0.5 * t, v, x)");
  EXPECT_EQ(judged(formula).safety, Safety::likely);
  EXPECT_EQ(judge(fused, formula.inputs, {}).safety, Safety::rounding);
}

TEST(Products, AreOrderedSoThatNothingOverflowsEarly) {
  const std::pair<const char*, const char*> forms[] = {
      {"x*180.0/pi", "x * 57.29578"}, {"2.0*x*y", "x * y * 2.0"}, {"x/(2.0*s*s)", "0.5 * x / s / s"}};
  for (const auto& [text, expected] : forms) {
    const Formula formula(text);
    const Expr ordered = with_ordered_products(formula.expr, formula.inputs);
    EXPECT_EQ(to_text(ordered, formula.inputs), expected);
    EXPECT_EQ(judged(formula).safety, Safety::likely) << text;
    EXPECT_EQ(judge(ordered, formula.inputs, {}).safety, Safety::rounding) << text;
  }
}

TEST(Comparisons, DirectedFormsAgreeAroundTheConstant) {
  for (const double limit : {0.1, 0.7, -0.1, -0.7, 1e-300, -1e-300, 1e300, -1e300, 1e-40, 16777217.0})
    for (const Op op : {Op::less, Op::less_equal, Op::greater, Op::greater_equal})
      for (const bool swapped : {false, true}) {
        const Expr written =
            swapped ? apply(op, {constant(limit), input(0)}) : apply(op, {input(0), constant(limit)});
        const Expr directed = with_directed_comparisons(written, Input{}, {});
        const auto middle = static_cast<float>(limit);
        for (const float x :
             {std::nextafter(middle, -INFINITY), middle, std::nextafter(middle, INFINITY), NAN}) {
          EXPECT_EQ(evaluate(Tape(written), {x}, {}).back().written,
                    evaluate(Tape(directed), {x}, {}).back().narrowed)
              << x << operation(op).name.data() << limit;
        }
      }
}

TEST(Comparisons, KeepTheirOperatorWhereTheCodeIsAlsoBuiltForDouble) {
  const Formula formula("x>0.1");
  const Expr kept = with_directed_comparisons(formula.expr, formula.inputs, {.operators = false});
  EXPECT_EQ(kept.op, Op::greater);
  EXPECT_EQ(judge(kept, formula.inputs, {}).safety, Safety::likely);
}

TEST(Comparisons, RoundAnUnknownLimitAwayFromTheFloatsThatPass) {
  for (const auto& [text, rounding] : {std::pair("x<d", Rounding::up),
                                       {"x>=d", Rounding::up},
                                       {"d>x", Rounding::up},
                                       {"x<=d", Rounding::down},
                                       {"x>d", Rounding::down},
                                       {"d<x", Rounding::down}}) {
    const Formula formula(text);
    const Expr directed =
        with_directed_comparisons(formula.expr, formula.inputs, {.directed_rounding = true});
    EXPECT_EQ(directed[text[0] == 'x'].rounding, rounding) << text;
    EXPECT_EQ(judge(directed, formula.inputs, {}).safety, Safety::safe) << text;
  }
}

TEST(StableForms, AreSpeltAsAnAnalystWould) {
  const std::pair<const char*, const char*> forms[] = {
      {"log(1.0+x)", "log1p(x)"},
      {"log(1.0-x)", "log1p(-x)"},
      {"exp(0.1*x)-1.0", "expm1(0.1 * x)"},
      {"0.5*x*(1.0+tanh(u*0.3))", "x / (1.0 + exp(-2.0 * u * 0.3))"},
      {"1.0+erf(x/3.0)", "erfc(-x / 3.0)"},
      {"log(1.0+exp(x))", "fmax(x, 0.0) + log1p(exp(-fabs(x)))"},
      {"2.0/(1.0+exp(-2.0*x))-1.0", "tanh(x)"},
      {"sqrt(pow(x,2.0)+pow(y,2.0))", "hypot(x, y)"},
      {"sin(2.0*pi*x)", "sinpi(2.0 * x)"},
      {"1.0-pow(x,0.19)", "-expm1(0.19 * log(x))"},
      {"pow(x,3.0)-1.0", "x * x * x - 1.0"},
      {"sin(3.14*x)", "sin(3.14 * x)"},
      {"pow(x-y,2.0)", "pow(x - y, 2.0)"},
  };
  for (const auto& [text, stable] : forms) {
    const Formula formula(text);
    EXPECT_EQ(to_text(with_stable_forms(formula.expr, formula.inputs, {}), formula.inputs), stable);
  }
}

TEST(StableForms, NeverRepeatASideEffectNorAbsorbASetting) {
  Formula effect("pow(x,2.0)");
  effect.inputs[0].repeatable = false;
  EXPECT_TRUE(same(with_stable_forms(effect.expr, effect.inputs, {}), effect.expr));

  Formula setting("pow(x,2.0)");
  setting.expr.operands[1].named = true;
  EXPECT_TRUE(same(with_stable_forms(setting.expr, setting.inputs, {}), setting.expr));
}

}  // namespace
}  // namespace kernfit::numerics
