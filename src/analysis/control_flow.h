#pragma once

#include <clang/Analysis/CFG.h>
#include <llvm/ADT/DenseSet.h>

#include "analysis/integers.h"

namespace kernfit::analysis {

using Statements = llvm::DenseSet<const clang::Stmt*>;

// Clang's control-flow graph of one function. Its elements are expressions, declarations, returns and inline
// assembly; blocks, parentheses and the bodies of lambdas are not among them. It has no elements if Clang
// cannot build it, as for some templates.
class ControlFlow {
 public:
  explicit ControlFlow(const clang::FunctionDecl& function);

  // Null if the statement is no element.
  const clang::CFGBlock* block_of(const clang::Stmt& stmt) const { return place_of(stmt).block; }

  // The elements that cannot run, given the conditions that `integers` decides.
  Statements unreachable(IntegerEvaluator& integers) const;

  // The elements after which one of `targets` may run.
  Statements leading_to(const Statements& targets) const;

  // Whether the element `second` may run after `first`. Quick if it does so soon.
  bool may_precede(const clang::Stmt& first, const clang::Stmt& second) const;

 private:
  struct Place {
    const clang::CFGBlock* block = nullptr;
    size_t index = 0;
  };

  Place place_of(const clang::Stmt& stmt) const;
  std::vector<const clang::Stmt*> elements_of(const clang::CFGBlock& block) const;

  std::unique_ptr<clang::CFG> graph_;
  llvm::DenseMap<const clang::Stmt*, const clang::Stmt*> written_;  // the graph splits `int a, b;` in two
  mutable llvm::DenseMap<const clang::Stmt*, Place> places_;
};

}  // namespace kernfit::analysis
