// Interval arithmetic, which also tracks how close to zero a value can come and on what grid it lies.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>
#include <cmath>

#include "numerics/operation.h"

namespace kernfit::numerics {

// The finite values that something may take.
struct Range {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double least = 0;  // no value but zero is smaller in magnitude
  double unit = 0;   // a power of two of which every value is a multiple; 0 if none is known

  static Range point(double value);
  static Range integers(double low, double high) { return Range{low, high, 1, 1}.tightened(); }
  // Zero, and the values of either sign whose magnitude lies between these.
  static Range magnitudes(double least, double greatest) { return {-greatest, greatest, least}; }
  static Range floats();

  double max_magnitude() const { return std::max(-low, high); }
  double min_magnitude() const { return std::max({low, -high, 0.0}); }
  bool is_empty() const { return low > high; }
  bool contains(double value) const { return low <= value && value <= high; }
  bool has_both_signs() const { return low < 0 && high > 0; }

  // The same values, with each member as tight as the others allow.
  Range tightened() const;
};

Range intersection(const Range& first, const Range& second);
Range hull(const Range& first, const Range& second);

// The exact results of an operation, where they are defined.
Range range_of(Op op, llvm::ArrayRef<Range> operands);
// The exact results of x * x.
Range range_of_square(const Range& range);

// What becomes of the exact results of `op` when it is computed in float.
Range rounded_to_float(const Range& exact, Op op);

// Whether the two operands of a sum or difference can have opposite effects on it.
bool may_cancel(Op op, const Range& left, const Range& right);

// A product of bounds on finite values, in which zero wins over infinity.
inline double bound_product(double first, double second) {
  return first == 0 || second == 0 ? 0 : first * second;
}

}  // namespace kernfit::numerics
