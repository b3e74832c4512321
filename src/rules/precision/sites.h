// The model of a function's double computations, which both the finding and its fix are made from.
//
// A site is a maximal double expression: a tree of terms, and the sink that its value goes to. Variables link
// sites. accidents.h decides which sites nobody asked for, and group.h which must become float together.
//
//     double t = x * 0.1;     // a site with a variable for its sink
//     out[i] = t * t + y;     // a site that reads the variable, with a float for its sink
#pragma once

#include <deque>

#include "rules/precision/terms.h"

namespace kernfit::rules {

struct Site {
  enum class Sink { narrow_float, integer, comparison, variable, deduced_result, stays_double };

  const clang::Expr* expr = nullptr;  // the double expression, comparison or compound assignment
  Term term;
  Sink sink = Sink::stays_double;
  clang::QualType destination;               // of a conversion
  const clang::VarDecl* variable = nullptr;  // where the sink is one
  const clang::Stmt* definition = nullptr;   // the declaration of that variable, or the assignment to it
  const clang::Stmt* statement = nullptr;    // the full expression or declaration that holds the site
  bool explicit_cast = false;
  bool reachable = true;
};

struct Sites {
  std::deque<Site> all;                                        // inner ones first
  bool has_floats = false;                                     // anywhere in the function's reachable code
  llvm::DenseMap<const clang::Expr*, const Site*> containing;  // by each operation and each variable read
  llvm::DenseMap<const clang::VarDecl*, llvm::SmallVector<const Site*, 1>> definitions;
};

// Costs a pass over the function.
Sites sites_of(const Body& body);

}  // namespace kernfit::rules
