// When the terms of a sum cancel, its error is bounded only in ulps of the largest term. That is good enough
// for `amp * 0.7 + bias`: moving amp by an ulp does as much, so the floats never held those digits. It is no
// comfort for `sqrt(1.0 + x) - 1.0` or `latitude - 48.85837`, whose whole purpose is the small difference.
// This file tells the two kinds apart by their structure.
#pragma once

#include "numerics/expression.h"

namespace kernfit::numerics {

enum class Cancellation {
  incidental,  // the sum is backward stable, and nothing suggests that its terms are close
  suspect,     // its terms share their data or are alike, one is a large offset, or it is a residual
  intended,    // a declared double or a 64-bit integer carries digits into it
};

// `user` is the node that takes the sum, if any.
Cancellation cancellation_in(const Expr& sum, const Expr* user, llvm::ArrayRef<Input> inputs);

// Whether a constant in a sum is an origin, an epoch or a reference level, which the data lies close to.
bool is_large_offset(double constant);

// Whether a difference that is multiplied by this much is expected to be small.
bool is_magnification(double factor);

// Whether the sum is written with terms of both signs, so that its author expects some to cancel.
bool is_difference(const Expr& sum);

// Whether `user` is a divisor, root or logarithm of `operand`, and so has a singularity at zero.
bool is_singular_in(const Expr* user, const Expr& operand);

}  // namespace kernfit::numerics
