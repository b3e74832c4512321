#pragma once

#include <llvm/ADT/SetVector.h>

#include "rules/precision/sites.h"

namespace kernfit::rules {

// Sites that must become float together, because double locals carry values between them.
struct Group {
  std::vector<const Site*> sites;  // in source order
  llvm::SetVector<const clang::VarDecl*> variables;
  std::string obstacle;  // why the code cannot be narrowed where it stands, for the user
};

Group group_around(const Site& site, const Sites& sites, const Body& body);

// The expression that a fix rewrites: the site's own, or the value that it shuffles.
const clang::Expr& root_of(const Site& site, const Body& body);

}  // namespace kernfit::rules
