// In float, x * 180.0 / M_PI overflows where x * 57.3f does not, and 2.0 * x * y where 2 * (x * y) does not.
#include <llvm/ADT/STLExtras.h>

#include "numerics/rewrite.h"

namespace kernfit::numerics {
namespace {

struct Factor {
  Expr expr;
  bool divides = false;
};

void add_factors(Expr expr, bool divides, std::vector<Factor>& factors) {
  if (!expr.wide || !is_product(expr.op)) return factors.push_back({std::move(expr), divides});
  add_factors(std::move(expr.operands[0]), divides, factors);
  add_factors(std::move(expr.operands[1]), divides != (expr.op == Op::divide), factors);
}

Expr product_of(std::vector<Factor> factors) {
  const auto first = llvm::find_if(factors, [](const Factor& factor) { return !factor.divides; });
  Expr product = constant(1);
  if (first != factors.end()) {
    product = std::move(first->expr);
    factors.erase(first);
  }
  for (Factor& factor : factors)
    product = apply(factor.divides ? Op::divide : Op::multiply, {std::move(product), std::move(factor.expr)});
  return product;
}

// One factor for all the constants. Dividing by 2 is multiplying by 0.5, which can go in front.
Factor folded(std::vector<Factor> constants) {
  double value = 1;
  for (const Factor& factor : constants)
    value = factor.divides ? value / factor.expr.value : value * factor.expr.value;
  const bool named = llvm::any_of(constants, [](const Factor& factor) { return factor.expr.named; });
  if (constants.size() == 1 && (!constants[0].divides || named || !is_power_of_two(value)))
    return constants[0];
  Expr result = constant(value);
  result.named = named;
  if (named || !is_float(value)) result.folded = {product_of(std::move(constants))};
  return {result};
}

}  // namespace

Expr with_ordered_products(Expr expr, llvm::ArrayRef<Input> inputs) {
  if (!expr.wide || expr.op == Op::copy) return expr;
  const auto has_side_effect = [&](const Expr& part) {
    return part.op == Op::input && !inputs[part.input].repeatable;
  };
  std::vector<Factor> factors;
  if (is_product(expr.op) && !contains(expr, has_side_effect)) add_factors(expr, false, factors);
  std::vector<Factor> constants;
  std::vector<Factor> data;
  for (Factor& factor : factors) {
    if (factor.expr.op != Op::constant)
      data.push_back({with_ordered_products(std::move(factor.expr), inputs), factor.divides});
    else if (!factor.expr.is(1))
      constants.push_back(std::move(factor));
  }
  if (constants.empty() || data.empty() || factors.size() < 3) {
    for (Expr& operand : expr.operands) operand = with_ordered_products(std::move(operand), inputs);
    return expr;
  }
  const bool came_first = factors.front().expr.op == Op::constant;
  Factor scale = folded(std::move(constants));
  const bool shrinks = (std::abs(scale.expr.value) < 1) != scale.divides;
  const bool only_divisors = llvm::all_of(data, [](const Factor& factor) { return factor.divides; });
  if (scale.expr.is(1) && !only_divisors) return product_of(std::move(data));
  const bool goes_first = only_divisors || (data.size() == 1 ? came_first : shrinks);
  data.insert(goes_first ? data.begin() : data.end(), std::move(scale));
  return product_of(std::move(data));
}

Expr fused(const Expr& sum, size_t side) {
  Expr result = apply(Op::fma, {sum[side][0], sum[side][1], sum[1 - side]});
  if (sum.op == Op::subtract) {
    Expr& negated = result.operands[side == 1 ? 0 : 2];
    negated = scaled(-1, negated);
  }
  return result;
}

Expr with_fused_sum(Expr expr) {
  if (!expr.wide || !is_sum(expr.op)) return expr;
  const auto shrinks = [](const Expr& factor) {
    return factor.op == Op::constant && std::abs(factor.value) <= 1;
  };
  const auto can_grow = [&](const Expr& term) {
    return term.wide && term.op == Op::multiply && llvm::none_of(term.operands, shrinks);
  };
  return can_grow(expr[0]) == can_grow(expr[1]) ? expr : fused(expr, can_grow(expr[1]));
}

}  // namespace kernfit::numerics
