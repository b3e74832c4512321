#include "numerics/tape.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cfloat>

namespace kernfit::numerics {

double Arithmetic::ulps(Op op) const {
  const double strict = operation(op).ulps(library);
  if (fast_math && op == Op::tanh) return 0x1p12;  // a relative error of 2^-11
  return fast_math && (op == Op::divide || op == Op::sqrt) ? std::max(strict, 2.0) : strict;
}

Tape::Tape(const Expr& expr) {
  std::map<Shape, unsigned> known;
  record(expr, nullptr, known);
}

unsigned Tape::record(const Expr& expr, const Expr* user, std::map<Shape, unsigned>& known) {
  Step step{.node = &expr, .user = user};
  for (const auto [index, operand] : llvm::enumerate(expr.operands))
    step.operands[index] = record(operand, &expr, known);
  const Shape shape{expr.op,    expr.wide,    expr.fused, expr.rounding, std::bit_cast<uint64_t>(expr.value),
                    expr.input, step.operands};
  const auto [found, is_new] = known.try_emplace(shape, steps_.size());
  if (is_new) steps_.push_back(step);
  steps_[found->second].is_shared = !is_new;
  return found->second;
}

std::vector<Values> evaluate(const Tape& tape, const Point& point, const Arithmetic& arithmetic) {
  const auto round = [&](double value) {
    return arithmetic.fast_math && std::abs(value) < FLT_MIN ? std::copysign(0, value) : to_float(value);
  };
  std::vector<Values> values(tape.steps().size());
  for (const auto [step, result] : llvm::zip(tape.steps(), values)) {
    const Expr& node = *step.node;
    const auto compute = [&](double Values::* form) {
      if (node.operands.empty()) return node.op == Op::input ? point[node.input] : node.value;
      const auto [a, b, c] = step.operands;
      return operation(node.op).value({values[a].*form, values[b].*form, values[c].*form});
    };
    const double written = compute(&Values::written);
    const double narrowed = compute(&Values::narrowed);
    result = {node.wide ? written : round(written), node.fused ? narrowed : round(narrowed)};
  }
  return values;
}

}  // namespace kernfit::numerics
