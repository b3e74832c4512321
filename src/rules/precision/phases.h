#pragma once

// A phase that grows with an index or a time loses its digits in float, though nothing cancels. These two
// questions find the ends of such a computation, which may lie in other statements and functions.

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// Whether the value is an integer or a time, or is computed from one without being made small.
bool grows(const clang::Expr& value, const Body& body);

// Whether the value goes on, through arithmetic, variables and calls, to be the angle of a sine or cosine.
bool becomes_angle(const clang::Expr& value, const Body& body);

}  // namespace kernfit::rules
