#pragma once

#include <vector>

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// Tells whether statements can change the value of an expression. In doubt, they can.
class Clobbers {
 public:
  Clobbers(const clang::Expr& value, const Body& body);

  // By anything that running `stmt` may do. Costs a pass over it.
  bool within(const clang::Stmt& stmt) const;

  // Whether one of the variables that the value reads is declared inside `stmt`.
  bool declared_within(const clang::Stmt& stmt) const;

 private:
  // A variable, or the memory that it points to. A null variable stands for any memory.
  struct Place {
    const clang::VarDecl* variable = nullptr;
    bool indirect = false;
  };

  static Place place_of(const clang::Expr& lvalue);
  bool reachable_from_outside(const Place& place) const;
  bool may_overlap(const Place& written, const Place& read) const;

  const Body& body_;
  std::vector<Place> reads_;
};

}  // namespace kernfit::rules
