// Each rule recognises one identity at the top of an expression and returns its stable side. Rules are tried
// from the top down, so that the largest pattern wins, and the parts that a rule keeps are then searched in
// turn. A part that is kept keeps its origin, and so its spelling.

#include <llvm/ADT/STLExtras.h>

#include <numbers>

#include "numerics/rewrite.h"

namespace kernfit::numerics {
namespace {

using Found = std::optional<Expr>;

constexpr size_t kLongestRepeatedOperand = 16;  // in characters

Expr operator+(Expr a, Expr b) { return apply(Op::add, {std::move(a), std::move(b)}); }
Expr operator*(Expr a, Expr b) { return apply(Op::multiply, {std::move(a), std::move(b)}); }
Expr operator/(Expr a, Expr b) { return apply(Op::divide, {std::move(a), std::move(b)}); }
Expr call(Op function, Expr argument) { return apply(function, {std::move(argument)}); }

bool is_literal(const Expr& expr) { return expr.op == Op::constant && !expr.named; }

bool opposite(const Expr& first, const Expr& second) {
  return same(first, scaled(-1, second)) || same(scaled(-1, first), second);
}

// A product with the first constant factor that passes `test` replaced by 1; `factor` receives it.
Found without_factor(const Expr& expr, llvm::function_ref<bool(double)> test, double& factor) {
  if (is_literal(expr) && test(expr.value)) return factor = expr.value, constant(1);
  if (!expr.wide || (!is_product(expr.op) && expr.op != Op::negate)) return std::nullopt;
  for (size_t side = 0; side < (expr.op == Op::multiply ? 2 : 1); ++side) {
    Found rest = without_factor(expr[side], test, factor);
    if (!rest) continue;
    if (expr.op == Op::multiply && rest->is(1)) return expr[1 - side];
    Expr changed = apply(expr.op, expr.operands);
    changed.operands[side] = std::move(*rest);
    return changed;
  }
  return std::nullopt;
}

// scale * (1 + sign * term)
struct OnePlus {
  double scale;
  double sign;
  const Expr& term;
};

std::optional<OnePlus> one_plus(const Expr& expr) {
  if (!is_sum(expr.op)) return std::nullopt;
  const double signs[] = {1, expr.op == Op::add ? 1.0 : -1.0};
  for (const size_t side : {0, 1}) {
    if (!is_literal(expr[side]) || expr[side].value == 0) continue;
    const double scale = signs[side] * expr[side].value;
    const Expr* term = &expr[1 - side];
    double factor = signs[1 - side];
    for (const size_t part : {0, 1})
      if (term->op == Op::multiply && std::abs(scale) != 1 && (*term)[part].is(std::abs(scale))) {
        factor *= std::abs(scale);
        term = &(*term)[1 - part];
        break;
      }
    if (std::abs(factor) == std::abs(scale)) return OnePlus{scale, factor / scale, *term};
  }
  return std::nullopt;
}

// The u of 1 + exp(u).
const Expr* logistic_exponent(const Expr& expr) {
  const auto sum = one_plus(expr);
  return sum && sum->scale == 1 && sum->sign == 1 && sum->term.op == Op::exp ? &sum->term[0] : nullptr;
}

// A sum without one of its terms that is the number 1.
Found without_one(const Expr& expr) {
  if (!expr.wide || !is_sum(expr.op)) return std::nullopt;
  if (expr[0].is(1)) return scaled(expr.op == Op::add ? 1 : -1, expr[1]);
  if (expr.op == Op::add && expr[1].is(1)) return expr[0];
  if (Found rest = without_one(expr[0])) return apply(expr.op, {std::move(*rest), expr[1]});
  return std::nullopt;
}

Expr logistic(Expr top, Expr exponent) {
  return std::move(top) / (constant(1) + call(Op::exp, std::move(exponent)));
}

// scale * tanh(twice / 2)
Expr scaled_tanh(double scale, const Expr& twice) {
  return scaled(std::abs(scale), call(Op::tanh, scaled(std::copysign(0.5, scale), twice)));
}

class Rewriter {
 public:
  Rewriter(llvm::ArrayRef<Input> inputs, const RewriteOptions& options)
      : inputs_(inputs), options_(options) {}

  Expr rewrite(Expr expr) const {
    if (!expr.wide || expr.op == Op::copy) return expr;
    for (const auto rule :
         {&Rewriter::gated_tanh, &Rewriter::spelt_tanh, &Rewriter::sigmoid, &Rewriter::near_one,
          &Rewriter::logarithm, &Rewriter::length, &Rewriter::half_turns, &Rewriter::small_power})
      if (Found better = (this->*rule)(expr)) {
        expr = std::move(*better);
        break;
      }
    if (!expr.wide || expr.op == Op::copy) return expr;
    for (Expr& operand : expr.operands) operand = rewrite(std::move(operand));
    return expr;
  }

 private:
  bool repeatable(const Expr& expr) const {
    if (expr.op == Op::input) return inputs_[expr.input].repeatable;
    return expr.op == Op::copy ||
           llvm::all_of(expr.operands, [&](const Expr& part) { return repeatable(part); });
  }

  bool is_same_value(const Expr& first, const Expr& second) const {
    return same(first, second) && repeatable(first);
  }

  const Expr* squared(const Expr& expr) const {
    // 1.0 * x * x is a common way to have the square in double.
    if (expr.op == Op::multiply && expr[0].op == Op::multiply && expr[0][0].is(1) &&
        is_same_value(expr[0][1], expr[1]))
      return &expr[1];
    const bool square =
        (expr.op == Op::pow && expr[1].is(2)) || (expr.op == Op::multiply && is_same_value(expr[0], expr[1]));
    return square ? &expr[0] : nullptr;
  }

  // 0.5 * x * (1 + tanh(u)) = x / (1 + exp(-2u)), which is GELU, and (1 + tanh(u)) / 2 likewise.
  Found gated_tanh(const Expr& expr) const {
    if (!is_product(expr.op)) return std::nullopt;
    for (size_t side = 0; side < (expr.op == Op::multiply ? 2 : 1); ++side) {
      const auto sum = one_plus(expr[side]);
      if (!sum || sum->scale != 1 || sum->term.op != Op::tanh) continue;
      double half = 0;
      Found gate = without_factor(expr[1 - side], [](double value) { return value == 0.5; }, half);
      if (expr.op == Op::divide) gate = expr[1].is(2) ? Found(constant(1)) : std::nullopt;
      if (gate) return logistic(std::move(*gate), scaled(-2 * sum->sign, sum->term[0]));
    }
    return std::nullopt;
  }

  // 2 / (1 + exp(-u)) - 1 = (exp(u) - 1) / (exp(u) + 1) = tanh(u / 2), and sinh over cosh.
  Found spelt_tanh(const Expr& expr) const {
    if (const auto sum = one_plus(expr);
        sum && sum->sign == -1 && sum->term.op == Op::divide && sum->term[0].is(2))
      if (const Expr* exponent = logistic_exponent(sum->term[1])) return scaled_tanh(sum->scale, *exponent);
    if (expr.op != Op::divide) return std::nullopt;
    const Expr &top = expr[0], &bottom = expr[1];
    const auto sum = one_plus(top);
    const Expr* exponent = logistic_exponent(bottom);
    if (sum && exponent && sum->sign == -1 && sum->term.op == Op::exp &&
        is_same_value(sum->term[0], *exponent))
      return scaled_tanh(-sum->scale, *exponent);
    if (top.op == Op::subtract && bottom.op == Op::add && is_same_value(top[0], bottom[0]) &&
        is_same_value(top[1], bottom[1]) && top[0].op == Op::exp && top[1].op == Op::exp &&
        opposite(top[0][0], top[1][0]))
      return call(Op::tanh, top[0][0]);
    return std::nullopt;
  }

  // exp(u) / (1 + exp(u)) = 1 / (1 + exp(-u)), which cannot become infinity over infinity.
  Found sigmoid(const Expr& expr) const {
    if (expr.op != Op::divide) return std::nullopt;
    const Expr* exponent = logistic_exponent(expr[1]);
    if (!exponent) return std::nullopt;
    const auto is_power = [&](const Expr& part) {
      return part.op == Op::exp && is_same_value(part[0], *exponent);
    };
    if (is_power(expr[0])) return logistic(constant(1), scaled(-1, *exponent));
    for (const size_t side : {0, 1})
      if (expr[0].op == Op::multiply && is_power(expr[0][side]))
        return logistic(expr[0][1 - side], scaled(-1, *exponent));
    return std::nullopt;
  }

  // 1 plus or minus a function that comes near 1.
  Found near_one(const Expr& expr) const {
    const auto sum = one_plus(expr);
    if (!sum) return std::nullopt;
    const auto& [scale, sign, term] = *sum;
    if (term.op == Op::tanh) return logistic(constant(2 * scale), scaled(-2 * sign, term[0]));
    if (term.op == Op::erf) return scaled(scale, call(Op::erfc, scaled(-sign, term[0])));
    if (term.op == Op::exp && sign == -1) return scaled(-scale, call(Op::expm1, term[0]));
    // A negative base has no such power, and no logarithm either.
    if (term.op == Op::pow && term.wide && sign == -1 && is_literal(term[1]) &&
        term[1].value != std::floor(term[1].value))
      return scaled(-scale, call(Op::expm1, term[1] * call(Op::log, term[0])));
    if (const Expr* exponent = term.op == Op::divide && term[0].is(1) ? logistic_exponent(term[1]) : nullptr;
        exponent && sign == -1)
      return logistic(constant(scale), scaled(-1, *exponent));
    if (term.op == Op::cos && term.wide && repeatable(term)) {
      const Expr root = call(sign == 1 ? Op::cos : Op::sin, scaled(0.5, term[0]));
      return scaled(2 * scale, root * root);
    }
    if (const Expr* root = squared(term); root && root->op == Op::tanh && sign == -1 && repeatable(*root)) {
      const Expr cosh = call(Op::cosh, (*root)[0]);
      return constant(scale) / cosh / cosh;
    }
    return std::nullopt;
  }

  // log(1 + t) = log1p(t), and softplus in the form whose exponential cannot overflow.
  Found logarithm(const Expr& expr) const {
    if (const Found excess =
            expr.op == Op::log2 || expr.op == Op::log10 ? without_one(expr[0]) : std::nullopt)
      return call(Op::log1p, *excess) *
             constant(expr.op == Op::log2 ? std::numbers::log2e : std::numbers::log10e);
    if (expr.op != Op::log && expr.op != Op::log1p) return std::nullopt;
    const Found excess = expr.op == Op::log ? without_one(expr[0]) : expr[0];
    if (!excess) return std::nullopt;
    if (excess->op == Op::exp && repeatable(*excess) && !never_positive((*excess)[0])) {
      const Expr& power = (*excess)[0];
      const Expr size = call(Op::fabs, power.op == Op::negate ? power[0] : power);
      return apply(Op::fmax, {power, constant(0)}) + call(Op::log1p, call(Op::exp, scaled(-1, size)));
    }
    return expr.op == Op::log ? Found(call(Op::log1p, *excess)) : std::nullopt;
  }

  static bool never_positive(const Expr& expr) { return expr.op == Op::negate && expr[0].op == Op::fabs; }

  // sqrt(a * a + b * b) = hypot(a, b), where the squares were doubles and so could not overflow.
  Found length(const Expr& expr) const {
    if (expr.op != Op::sqrt || expr[0].op != Op::add) return std::nullopt;
    const Expr &first = expr[0][0], &second = expr[0][1];
    if (!first.wide || !second.wide || !squared(first) || !squared(second)) return std::nullopt;
    return apply(Op::hypot, {*squared(first), *squared(second)});
  }

  // sin(2 * pi * t) = sinpi(2 * t), which rounds neither pi nor the product.
  Found half_turns(const Expr& expr) const {
    if (!options_.gpu_functions || (expr.op != Op::sin && expr.op != Op::cos)) return std::nullopt;
    const auto multiple_of_pi = [](double value) {
      const double multiple = to_float(value / std::numbers::pi);
      return value != 0 && std::fmod(multiple, 0x1p-8) == 0 && std::abs(multiple) <= 0x1p10 &&
             std::abs(multiple * std::numbers::pi / value - 1) < 1e-14;
    };
    double factor = 0;
    Found rest = without_factor(expr[0], multiple_of_pi, factor);
    if (!rest) return std::nullopt;
    return call(expr.op == Op::sin ? Op::sinpi : Op::cospi,
                scaled(to_float(factor / std::numbers::pi), std::move(*rest)));
  }

  // pow(x, 2) = x * x, up to the fourth power.
  Found small_power(const Expr& expr) const {
    const auto is_power = [](const Expr& part) { return part.op == Op::pow; };
    // Powers of powers would multiply the text at every level.
    if (expr.op != Op::pow || !repeatable(expr[0]) || contains(expr[0], is_power)) return std::nullopt;
    const Expr& base = expr[0];
    const bool brief = to_text(base, inputs_).size() <= kLongestRepeatedOperand && base.operands.empty();
    if (expr[1].is(2) && (brief || options_.avoid_pow)) return base * base;
    if (expr[1].is(3) && (brief || options_.avoid_pow)) return base * base * base;
    if (expr[1].is(4) && options_.avoid_pow) return base * base * (base * base);
    return std::nullopt;
  }

  llvm::ArrayRef<Input> inputs_;
  RewriteOptions options_;
};

}  // namespace

Expr scaled(double factor, Expr expr) {
  if (factor == 1) return expr;
  if (is_literal(expr) && std::fmod(expr.value, 0x1p-8) == 0 && std::abs(expr.value) <= 0x1p10)
    return constant(factor * expr.value);
  if (expr.op == Op::negate) return scaled(-factor, expr[0]);
  if (!is_product(expr.op) || !(expr.wide || is_power_of_two(factor)))
    return factor == -1 ? call(Op::negate, std::move(expr)) : constant(factor) * std::move(expr);
  Expr first = scaled(factor, expr[0]);
  if (expr.op == Op::multiply && first.is(1)) return expr[1];
  if (expr.op == Op::multiply && first.is(-1)) return scaled(-1, expr[1]);
  return apply(expr.op, {std::move(first), expr[1]});
}

Expr with_stable_forms(Expr expr, llvm::ArrayRef<Input> inputs, const RewriteOptions& options) {
  return Rewriter(inputs, options).rewrite(std::move(expr));
}

}  // namespace kernfit::numerics
