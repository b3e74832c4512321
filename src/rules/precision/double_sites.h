// Which of a function's double computations nobody asked for.
//
// Each largest double expression has sources and a sink. Expressions that share a double variable form one
// region. A region is deliberate if anything in it says so: double data, a cast to double, an accumulator,
// a split into two floats, a result that stays double. Otherwise it starts from floats, integers and
// constants and ends in a float, an integer or a comparison, and it is accidental unless the compiler
// computes it in float by itself.
//
//     double t = x * 0.1;     // one region: x and 0.1 go in,
//     out[i] = t * t + y;     // a float comes out. Both lines are sites.
#pragma once

#include <vector>

#include "analysis/body.h"
#include "rules/precision/double_term.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

struct DoubleSite {
  enum class Sink { narrow_float, integer, comparison, variable, deduced_result, stays_double };

  const clang::Expr* expr = nullptr;       // the double expression, comparison or compound assignment
  const clang::Stmt* statement = nullptr;  // the full expression or declaration that it is part of
  DoubleTerm term;                         // for a comparison, a call with the two sides as operands
  Sink sink = Sink::stays_double;
  const clang::ValueDecl* variable = nullptr;  // where the sink is one
  bool explicit_cast = false;
};

std::vector<DoubleSite> accidental_sites(const analysis::Body& body, const Optimiser& optimiser);

}  // namespace kernfit::rules
