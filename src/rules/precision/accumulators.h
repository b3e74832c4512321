#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The doubles that gather many values, which is the classic reason to want one: a loop computes the new value
// from the old, or it is a sum from zero whose loop was written out.
llvm::DenseSet<const clang::VarDecl*> accumulators_of(const analysis::Body& body);

}  // namespace kernfit::rules
