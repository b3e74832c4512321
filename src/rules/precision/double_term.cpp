// One rounding of a sum, product or quotient of two floats gives the same result whether or not it passes
// through double, and LLVM knows it: `x * 0.5` costs nothing, `x * 0.1` and `x * 0.5 + y` do. The rules here
// are those seen in nvcc's PTX, and tests/rules compares them with it.
#include "rules/precision/double_term.h"

#include <algorithm>
#include <cmath>

#include "numerics/expression.h"

namespace kernfit::rules {
namespace {

using Kind = DoubleTerm::Kind;

bool is_constant(const DoubleTerm& term) { return term.kind == Kind::constant; }

bool is_unit(const DoubleTerm& term) { return term.value && std::abs(*term.value) == 1; }

// Multiplying by 1 or -1 and negating change no magnitude, and vanish.
const DoubleTerm* without_signs(const DoubleTerm& term) {
  if (term.kind == Kind::negate) return without_signs(term.operands[0]);
  if (term.kind == Kind::multiply && is_unit(term.operands[0])) return without_signs(term.operands[1]);
  if ((term.kind == Kind::multiply || term.kind == Kind::divide) && is_unit(term.operands[1]))
    return without_signs(term.operands[0]);
  return &term;
}

bool is_really_float(const DoubleTerm& whole) {
  const DoubleTerm& term = *without_signs(whole);
  return term.kind == Kind::widened || (term.value && numerics::is_float(*term.value));
}

bool is_power_of_two(const DoubleTerm& term) { return term.value && numerics::is_power_of_two(*term.value); }

bool is_choice_of_constants(const DoubleTerm& term) {
  return term.kind == Kind::select && std::ranges::all_of(term.operands, is_constant);
}

}  // namespace

bool is_narrowed(const DoubleTerm& whole, const Optimiser& optimiser) {
  if (!optimiser.enabled) return is_constant(whole);
  const DoubleTerm& term = *without_signs(whole);
  const auto narrowed = [&](const DoubleTerm& operand) { return is_narrowed(operand, optimiser); };
  const auto& operands = term.operands;
  switch (term.kind) {
    case Kind::constant:
    case Kind::widened:
      return true;
    case Kind::integer:
      return optimiser.blackwell;
    case Kind::divide:
      if (optimiser.fast_math && !optimiser.blackwell && !is_power_of_two(operands[1])) return false;
      [[fallthrough]];
    case Kind::add:
    case Kind::multiply:
      return std::ranges::all_of(operands, is_really_float) ||
             (std::ranges::any_of(operands, is_constant) &&
              std::ranges::any_of(operands, is_choice_of_constants));
    case Kind::select:
      if (optimiser.blackwell) return std::ranges::all_of(operands, narrowed);
      return std::ranges::any_of(operands, is_constant) &&
             std::ranges::all_of(
                 operands, [&](const DoubleTerm& arm) { return arm.kind != Kind::select && narrowed(arm); });
    case Kind::absolute:
      return optimiser.blackwell && narrowed(operands[0]);
    default:
      return false;
  }
}

bool is_narrowed_comparison(const DoubleTerm& left, const DoubleTerm& right, const Optimiser& optimiser) {
  if (is_constant(left) && is_constant(right)) return true;
  const auto integer_and_constant = [](const DoubleTerm& a, const DoubleTerm& b) {
    return a.kind == Kind::integer && is_constant(b);
  };
  return optimiser.enabled && ((is_really_float(left) && is_really_float(right)) ||
                               integer_and_constant(left, right) || integer_and_constant(right, left));
}

}  // namespace kernfit::rules
