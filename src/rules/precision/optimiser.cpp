// One rounding of a sum, product or quotient of two floats gives the same result whether or not it passes
// through double, and LLVM knows it: `x * 0.5` costs nothing, `x * 0.1` and `x * 0.5 + y` do. The rules here
// are those seen in nvcc's PTX, and tests/rules compares them with it.
#include "rules/precision/optimiser.h"

#include <algorithm>
#include <cmath>

#include "numerics/expression.h"

namespace kernfit::rules {
namespace {

using Kind = Term::Kind;
using numerics::Op;

bool is_constant(const Term& term) { return term.kind == Kind::constant; }

bool is_unit(const Term& term) { return term.value && std::abs(*term.value) == 1; }

// Multiplying by 1 or -1 and negating change no magnitude, and vanish.
const Term* without_signs(const Term& term) {
  if (term.is(Op::negate)) return without_signs(term.operands[0]);
  if (term.is(Op::multiply) && is_unit(term.operands[0])) return without_signs(term.operands[1]);
  if ((term.is(Op::multiply) || term.is(Op::divide)) && is_unit(term.operands[1]))
    return without_signs(term.operands[0]);
  return &term;
}

bool is_really_float(const Term& whole) {
  const Term& term = *without_signs(whole);
  return term.kind == Kind::promoted || (term.value && numerics::is_float(*term.value));
}

bool is_power_of_two(const Term& term) { return term.value && numerics::is_power_of_two(*term.value); }

bool is_choice_of_constants(const Term& term) {
  return term.is(Op::select) && std::ranges::all_of(term.operands, is_constant);
}

}  // namespace

bool is_narrowed(const Term& whole, const Optimiser& optimiser) {
  if (!optimiser.enabled) return is_constant(whole);
  const Term& term = *without_signs(whole);
  const auto narrowed = [&](const Term& operand) { return is_narrowed(operand, optimiser); };
  const auto& operands = term.operands;
  if (term.kind == Kind::integer) return optimiser.blackwell;
  if (term.kind != Kind::operation) return term.kind == Kind::constant || term.kind == Kind::promoted;
  switch (term.op) {
    case Op::divide:
      if (optimiser.fast_math && !optimiser.blackwell && !is_power_of_two(operands[1])) return false;
      [[fallthrough]];
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      return std::ranges::all_of(operands, is_really_float) ||
             (std::ranges::any_of(operands, is_constant) &&
              std::ranges::any_of(operands, is_choice_of_constants));
    case Op::select:
      if (optimiser.blackwell) return std::ranges::all_of(operands, narrowed);
      return std::ranges::any_of(operands, is_constant) &&
             std::ranges::all_of(operands,
                                 [&](const Term& arm) { return !arm.is(Op::select) && narrowed(arm); });
    case Op::fabs:
      return optimiser.blackwell && narrowed(operands[0]);
    default:
      return false;
  }
}

bool is_narrowed_comparison(const Term& left, const Term& right, const Optimiser& optimiser) {
  if (is_constant(left) && is_constant(right)) return true;
  const auto integer_and_constant = [](const Term& a, const Term& b) {
    return a.kind == Kind::integer && is_constant(b);
  };
  return optimiser.enabled && ((is_really_float(left) && is_really_float(right)) ||
                               integer_and_constant(left, right) || integer_and_constant(right, left));
}

}  // namespace kernfit::rules
