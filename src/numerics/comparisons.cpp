#include <cfloat>

#include "numerics/rewrite.h"

namespace kernfit::numerics {
namespace {

bool holds_float(const Expr& expr, llvm::ArrayRef<Input> inputs) {
  if (expr.op == Op::input) return !expr.wide || inputs[expr.input].kind != Input::Kind::wide;
  if (expr.op == Op::copy || expr.op == Op::fabs || expr.op == Op::negate)
    return !expr.wide || holds_float(expr[0], inputs);
  return !expr.wide;
}

// The float beside a constant. No float lies strictly between the two, subnormals aside.
double neighbour(double value) {
  if (std::abs(value) < FLT_TRUE_MIN) return 0;
  return std::abs(value) > FLT_MAX ? std::copysign(FLT_MAX, value) : to_float(value);
}

// False if the code does not allow the change that it would take.
bool direct(Expr& comparison, size_t side, const RewriteOptions& options) {
  Expr& limit = comparison.operands[side];
  const double moved = neighbour(limit.value);
  const bool left_is_less = comparison.op == Op::less || comparison.op == Op::less_equal;
  // Does data equal to the moved limit satisfy the comparison as written?
  const bool passes = ((moved < limit.value) == (side == 1)) == left_is_less;
  const Op strict = left_is_less ? Op::less : Op::greater;
  const Op loose = left_is_less ? Op::less_equal : Op::greater_equal;
  const Op op = passes ? loose : strict;
  const bool respelled = moved == 0 || moved != to_float(limit.value);
  if (!options.operators && (op != comparison.op || respelled)) return false;
  if (respelled && limit.named) return false;
  comparison.op = op;
  limit.value = moved;
  if (respelled) limit.origin.reset();
  return true;
}

}  // namespace

Expr with_directed_comparisons(Expr expr, llvm::ArrayRef<Input> inputs, const RewriteOptions& options) {
  if (!expr.wide || !is_comparison(expr.op) || expr.op == Op::equal || expr.op == Op::not_equal) return expr;
  for (const size_t side : {0, 1}) {
    Expr& limit = expr.operands[side];
    const bool is_constant = limit.op == Op::constant && std::isfinite(limit.value) && !is_float(limit.value);
    const bool is_variable = limit.op == Op::input && !holds_float(limit, inputs);
    if ((!is_constant && !is_variable) || !holds_float(expr[1 - side], inputs) ||
        (is_constant && direct(expr, side, options)) || !options.directed_rounding)
      continue;
    const bool rounds_up = (expr.op == Op::less || expr.op == Op::greater_equal) == (side == 1);
    limit.rounding = rounds_up ? Rounding::up : Rounding::down;
  }
  return expr;
}

std::optional<Expr> with_directed_arithmetic(Expr expr, llvm::ArrayRef<Input> inputs) {
  const bool is_cut = expr.op == Op::floor || expr.op == Op::ceil || expr.op == Op::trunc;
  Expr& last = is_cut ? expr.operands[0] : expr;
  const auto is_real = [&](const Expr& part) {
    return part.op == Op::input && inputs[part.input].kind == Input::Kind::single;
  };
  if (!expr.wide || !last.wide || (!is_sum(last.op) && last.op != Op::multiply) || !contains(last, is_real))
    return std::nullopt;
  const auto is_fusible = [](const Expr& term) { return term.wide && term.op == Op::multiply; };
  const bool fuses = is_sum(last.op) && is_fusible(last[0]) != is_fusible(last[1]);
  last = fuses ? fused(last, is_fusible(last[1])) : apply(last.op, last.operands);
  last.rounding = expr.op == Op::floor  ? Rounding::down
                  : expr.op == Op::ceil ? Rounding::up
                                        : Rounding::toward_zero;
  return expr;
}

std::optional<std::vector<Expr>> as_moves_of_floats(std::vector<Expr> roots,
                                                    llvm::function_ref<bool(const Expr&)> holds_float) {
  double beyond = 0;
  const auto move = [&](Expr& leaf) {
    if (leaf.op != Op::constant) return leaf.op == Op::input && holds_float(leaf);
    if (is_float(leaf.value)) return true;
    // Two such constants would become equal.
    if (leaf.named || std::isfinite(to_float(leaf.value)) || (beyond != 0 && std::abs(leaf.value) != beyond))
      return false;
    beyond = std::abs(leaf.value);
    leaf = constant(to_float(leaf.value));
    return true;
  };
  for (Expr& root : roots)
    if (is_comparison(root.op) ? !std::ranges::all_of(root.operands, move) : !move(root)) return std::nullopt;
  return roots;
}

Expr with_extrema(Expr expr) {
  for (Expr& operand : expr.operands) operand = with_extrema(std::move(operand));
  if (expr.op != Op::select || !expr[0].wide || !is_comparison(expr[0].op)) return expr;
  const Expr& test = expr[0];
  const bool left_is_less = test.op == Op::less || test.op == Op::less_equal;
  if (!left_is_less && test.op != Op::greater && test.op != Op::greater_equal) return expr;
  for (const size_t side : {0, 1})
    if (same(test[side], expr[1]) && same(test[1 - side], expr[2]))
      return apply(left_is_less == (side == 0) ? Op::fmin : Op::fmax, {expr[1], expr[2]});
  return expr;
}

}  // namespace kernfit::numerics
