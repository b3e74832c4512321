// Forward error analysis by interval arithmetic: what narrowing can do to an expression, for all inputs in a
// box at once.
//
// Each step gets the range of its value as written, and a bound of the form
//
//     |narrowed - written| <= relative * term + absolute
//
// where `term` is the value's magnitude, or that of its largest term once a sum may have cancelled, and
// `absolute` comes from underflow. Overflow is followed too, since it is often harmless: in x / (1 + exp(u))
// an infinite exponential gives the right quotient. The bounds are rigorous, not first-order, and hold with
// or without fused multiply-adds.
#pragma once

#include <set>

#include "numerics/cancellation.h"
#include "numerics/verdict.h"

namespace kernfit::numerics {

// Underflow may add this much to a result, about 1e-36, on top of any bound.
inline constexpr double kUnderflowAllowance = 0x1p-120;
// An operand below this, about 1e-35, counts as uncertain in its last digits.
inline constexpr double kLeastCertainOperand = 0x1p-116;
// The angles and exponents that a condition limits stay below this.
inline constexpr double kLargestArgument = 100;
// Here the tangent is 22 times as sensitive as its argument.
inline constexpr double kLargestAcuteAngle = 1.5;
// The largest bound that is still rounding, 1.2e-4.
inline constexpr unsigned kMostRoundingUlps = 2048;
// A sum that a condition keeps from cancelling keeps this part of its largest term.
inline constexpr double kLeastRemainder = 0.01;

// What the uses of a result can take.
enum class Demand {
  bounded,   // an error in ulps of the largest term
  relative,  // an error in ulps of the result, which thus keeps its sign and stays off zero
  exact,     // no change
};

// Something about the data that a bound rests on.
struct Condition {
  enum class Kind {
    no_cancellation,
    off_zero,
    off_one,
    small_angle,
    small_angle_terms,
    acute_angle,
    small_exponent,
    positive_base,
    off_threshold,
    below_whole_floats,
    off_integers
  };

  unsigned step = 0;
  Kind kind{};

  auto operator<=>(const Condition&) const = default;
};

struct Problem {
  const Tape& tape;
  llvm::ArrayRef<Input> inputs;
  Arithmetic arithmetic;
  Demand demand = Demand::bounded;
  bool allows_conditions = false;
  double largest_power = HUGE_VAL;  // exponentials are assumed to lie between this and its reciprocal
  double least_operand = 0;         // no float that the double code reads is smaller, other than 0
};

struct Analysis {
  Hazard hazard = Hazard::none;  // why there is no bound
  unsigned culprit = 0;          // the step at which that arose
  Bound bound;
  std::set<Condition> conditions;
};

// Analyses boxes of one problem, each in time linear in the length of the tape.
class ErrorAnalysis {
 public:
  explicit ErrorAnalysis(const Problem& problem) : problem_(problem) {}

  // `box` has a range for each input.
  Analysis operator()(llvm::ArrayRef<Range> box);

 private:
  class Pass;

  const Problem& problem_;
  std::map<unsigned, Cancellation> cancellations_;  // by step
};

}  // namespace kernfit::numerics
