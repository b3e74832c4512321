#include "numerics/verdict.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"

namespace kernfit::numerics {
namespace {

struct Wording {
  llvm::StringLiteral reason;
  llvm::StringLiteral advice;
};

constexpr llvm::StringLiteral kKeepTheDigits =
    "to keep the digits, say so with a cast to double, or use the float-float type of kernfit/ff.h "
    "(`kernfit header`)";
constexpr llvm::StringLiteral kStateRanges =
    "if the data stays well inside float's range, state its range in kernfit.toml; if not, rescale it, or "
    "say "
    "that double is meant with a cast";
constexpr llvm::StringLiteral kBoundary =
    "if values on the boundary may fall either way, --unsafe-fixes applies this fix";

// In the order of Hazard.
constexpr Wording kWordings[] = {
    {"", ""},
    {"float loses digits that the result needs", kKeepTheDigits},
    {"digits can cancel, which is what the double or 64-bit integer is for", kKeepTheDigits},
    {"an intermediate overflows float", kStateRanges},
    {"an intermediate underflows float", kStateRanges},
    {"a constant is outside float's range", "rescale the data, or say that double is meant with a cast"},
    {"a very large or small constant suggests data near the ends of float's range", kStateRanges},
    {"float does not hold every integer above 2^24",
     "do this step in integers, or state in kernfit.toml that they stay below 16777216"},
    {"rounding can change the outcome of the comparison", kBoundary},
    {"rounding can move the value across a step", kBoundary},
    {"the phase grows with an index, and so does its error in float",
     "reduce the phase to one turn first, in integers or with the float-float type of kernfit/ff.h "
     "(`kernfit header`), and then narrow it"},
    {"a rounded value can reach a pole or the edge of a function's domain", kKeepTheDigits},
    {"a function magnifies the rounding of its argument", kKeepTheDigits},
    {"with fast math, the float power of a negative number is NaN",
     "put the base in a variable and multiply"},
    {"the value", "if its last digits do not matter there, --unsafe-fixes applies this fix"},
};
static_assert(std::size(kWordings) == static_cast<size_t>(Hazard::inexact) + 1);

constexpr size_t kNamedInputs = 8;

std::string number_text(double value) {
  if (value == std::trunc(value) && std::abs(value) < 1e10) return std::to_string(std::llround(value));
  return std::isnormal(value) && !std::isnormal(static_cast<float>(value)) ? formatted("{0:e2}", value)
                                                                           : float_text(value);
}

std::string input_text(const Input& input, double value) {
  return input.name + " = " + (input.kind == Input::Kind::wide ? double_text(value) : number_text(value));
}

std::string witness_text(const Witness& witness, llvm::ArrayRef<Input> inputs) {
  std::vector<std::string> values;
  for (const auto& [input, value] : llvm::ArrayRef(witness.values).take_front(kNamedInputs))
    values.push_back(input_text(inputs[input], value));
  if (witness.values.size() > kNamedInputs) values.emplace_back("...");
  const auto result = [&](double value) -> std::string {
    if (witness.is_truth) return value != 0 ? "true" : "false";
    return number_text(value);
  };
  return formatted("{0}{1} becomes {2}", values.empty() ? "" : "at " + llvm::join(values, ", ") + ", ",
                   result(witness.written), result(witness.narrowed));
}

std::string bound_text(const Bound& bound) {
  if (bound.ulps == 0) return "the same bits";
  return formatted("within {0} ulp{1}{2}{3}", bound.ulps, bound.of_term ? " of the largest term" : "",
                   bound.in_tail ? ", and far less outside the tail of the exponential" : "",
                   bound.moves_guard ? ", plus 1 ulp in the value beside the epsilon" : "");
}

}  // namespace

void Bound::include(const Bound& other) {
  if (other.ulps > ulps) in_tail = other.in_tail;
  ulps = std::max(ulps, other.ulps);
  of_term |= other.of_term;
  moves_guard |= other.moves_guard;
}

void Verdict::assume(const std::string& assumption) {
  safety = std::max(safety, report::Safety::likely);
  if (!llvm::is_contained(assumptions, assumption)) assumptions.push_back(assumption);
}

Verdict worse(Verdict first, const Verdict& second) {
  if (first.safety == report::Safety::unsafe) return first;
  if (second.safety == report::Safety::unsafe) return second;
  first.safety = std::max(first.safety, second.safety);
  first.bound.include(second.bound);
  first.uses_stated_ranges |= second.uses_stated_ranges;
  for (const std::string& assumption : second.assumptions) first.assume(assumption);
  return first;
}

std::string describe(const Verdict& verdict, llvm::ArrayRef<Input> inputs) {
  if (verdict.safety == report::Safety::safe) return "the same bits for every input";
  if (verdict.safety != report::Safety::unsafe)
    return bound_text(verdict.bound) + (verdict.uses_stated_ranges ? ", in the stated ranges" : "");
  std::string reason = kWordings[static_cast<size_t>(verdict.hazard)].reason.str();
  if (!verdict.use.empty()) reason += " " + verdict.use;
  if (!verdict.witness) return reason + ": no such input was found, but none is ruled out";
  return reason + ": " + witness_text(*verdict.witness, inputs);
}

llvm::StringRef advice(Hazard hazard) { return kWordings[static_cast<size_t>(hazard)].advice; }

}  // namespace kernfit::numerics
