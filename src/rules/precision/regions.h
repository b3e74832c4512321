#pragma once

#include <llvm/ADT/SetVector.h>

#include <string>
#include <vector>

#include "rules/precision/computations.h"

namespace kernfit::rules {

// Where the value of a double computation goes.
enum class Sink { single, half, integer, truth, variable };

// A double computation, from its float operands to the place where its value stops being double.
struct Region {
  const clang::Expr* root = nullptr;
  Sink sink = Sink::single;
  const clang::VarDecl* variable = nullptr;  // that it defines
  const clang::Stmt* definition = nullptr;   // the declaration or assignment of that variable
};

// Regions that must become float together, because double locals carry values between them.
struct Group {
  std::vector<Region> regions;  // in source order
  llvm::SetVector<const clang::VarDecl*> variables;
  // Why the code cannot be narrowed where it stands, for the user. The regions are then those found so far.
  std::string obstacle;
};

// `site` is any part of a double computation.
Group group_around(const clang::Expr& site, const Body& body);

}  // namespace kernfit::rules
