#include "numerics/verdict.h"

#include <llvm/ADT/StringExtras.h>

#include <charconv>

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
constexpr llvm::StringLiteral kRescale =
    "rescale the data so that every intermediate lies between 1e-38 and 3e38, or say that double is meant "
    "with a cast";
constexpr llvm::StringLiteral kBoundary =
    "if values on the boundary may fall either way, --unsafe-fixes applies this fix";

// In the order of Hazard.
constexpr Wording kWordings[] = {
    {"", ""},
    {"float loses digits that the result needs", kKeepTheDigits},
    {"an intermediate overflows float", kRescale},
    {"an intermediate underflows float", kRescale},
    {"a constant is outside float's range", kRescale},
    {"float does not hold every integer above 2^24",
     "do this step in integers; if they never exceed 16777216, --unsafe-fixes applies this fix"},
    {"rounding can change the outcome of the comparison", kBoundary},
    {"rounding can move the value across a step", kBoundary},
    {"the phase grows with an index or time, and so does its error in float",
     "reduce the phase to one turn first, in integers or with the float-float type of kernfit/ff.h "
     "(`kernfit header`), and then narrow it"},
    {"with fast math, the float power of a negative number is NaN",
     "put the base in a variable and multiply"},
    {"the variable carries its rounding error from one turn of a loop to the next", kKeepTheDigits},
};
static_assert(std::size(kWordings) == static_cast<size_t>(Hazard::carried) + 1);

constexpr size_t kNamedInputs = 8;

std::string double_text(double value) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, std::end(buffer), value).ptr};
}

std::string number_text(double value) {
  if (value == std::trunc(value) && std::abs(value) < 1e10) return std::to_string(std::llround(value));
  return std::isnormal(value) && !std::isnormal(static_cast<float>(value)) ? formatted("{0:e2}", value)
                                                                           : float_text(value);
}

std::string input_text(const Input& input, double value) {
  return input.name + " = " + (input.kind == Input::Kind::wide ? double_text(value) : number_text(value));
}

std::string witness_text(const Witness& witness, bool truth, llvm::ArrayRef<Input> inputs) {
  std::vector<std::string> values;
  for (const auto& [input, value] : llvm::ArrayRef(witness.values).take_front(kNamedInputs))
    values.push_back(input_text(inputs[input], value));
  if (witness.values.size() > kNamedInputs) values.emplace_back("...");
  const auto result = [&](double value) -> std::string {
    if (truth) return value != 0 ? "true" : "false";
    return number_text(value);
  };
  return formatted("{0}{1} becomes {2}", values.empty() ? "" : "at " + llvm::join(values, ", ") + ", ",
                   result(witness.written), result(witness.narrowed));
}

std::string bound_text(const Verdict& verdict) {
  if (verdict.bound == 0) return "the same bits unless an intermediate overflows or underflows";
  switch (verdict.measure) {
    case Measure::result:
      return formatted("within {0} ulp", verdict.bound);
    case Measure::largest_term:
      return formatted("within {0} ulp of the largest term", verdict.bound);
    case Measure::input_noise:
      return formatted("within {0} times the effect of 1 ulp in the inputs", verdict.bound);
  }
  return {};
}

}  // namespace

Verdict worse(const Verdict& first, const Verdict& second) {
  if (first.safety != second.safety) return first.safety > second.safety ? first : second;
  Verdict both = first;
  both.measure = std::max(first.measure, second.measure);
  both.bound = std::max(first.bound, second.bound);
  return both;
}

std::string describe(const Verdict& verdict, llvm::ArrayRef<Input> inputs) {
  if (verdict.safety == report::Safety::safe) return "the same bits for every input";
  if (verdict.safety == report::Safety::rounding) return bound_text(verdict);
  const std::string reason = kWordings[static_cast<size_t>(verdict.hazard)].reason.str();
  if (verdict.hazard == Hazard::carried) return reason + ", and no one input shows that";
  if (!verdict.witness) return reason + ": no such input was found, but none is ruled out";
  return reason + ": " + witness_text(*verdict.witness, verdict.hazard == Hazard::comparison, inputs);
}

llvm::StringRef advice(Hazard hazard) { return kWordings[static_cast<size_t>(hazard)].advice; }

}  // namespace kernfit::numerics
