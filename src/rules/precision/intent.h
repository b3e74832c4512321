// Signs that a programmer chose double on purpose.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/FoldingSet.h>

#include <set>

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The double variables that a loop computes from their previous value, or that are summed from zero.
llvm::DenseSet<const clang::VarDecl*> accumulators_of(const analysis::Body& body);

// Recognises a double that is being split into two floats: `float hi = wide; float lo = wide - hi;`. The
// difference is what float lacks, so narrowing it would leave zero.
class Residuals {
 public:
  // Costs a pass over the function.
  explicit Residuals(const analysis::Body& body);

  // Whether `narrow` is `wide` cast to float, or a place in which the function stores that.
  bool is_rounding_of(const clang::Expr& narrow, const clang::Expr& wide) const;

 private:
  llvm::FoldingSetNodeID identity(const clang::Expr& expr) const;

  const clang::ASTContext& ast_;
  std::set<std::pair<llvm::FoldingSetNodeID, llvm::FoldingSetNodeID>> stores_;  // the place, and the value
};

}  // namespace kernfit::rules
