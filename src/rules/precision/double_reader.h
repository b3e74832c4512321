#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analysis/body.h"
#include "rules/precision/double_term.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// float, half, bfloat16 and the smaller types, built in or from a library.
bool is_narrow_float(clang::QualType type);

// For + - * / and their compound assignments.
DoubleTerm::Kind kind_of(clang::BinaryOperatorKind operation);

// Turns the double expressions of one function into terms.
class DoubleReader {
 public:
  // `visit` is called for each part that is not itself a double, as it may hold further ones.
  DoubleReader(const analysis::Body& body, std::function<void(const clang::Stmt*)> visit);

  // `expr` is a double, or an arithmetic value that is about to become one.
  DoubleTerm read(const clang::Expr& expr);

  // As the optimiser sees it: through locals that never change, too.
  std::optional<double> constant_value(const clang::Expr& expr) const;
  // Whether this is a local or parameter whose every use is in sight, and not double by design.
  bool is_plain_variable(const clang::ValueDecl& decl) const;

 private:
  DoubleTerm read_converted(const clang::Expr& expr);
  DoubleTerm read_name(const clang::Expr& expr, const clang::ValueDecl& decl);
  DoubleTerm read_call(const clang::CallExpr& call);
  DoubleTerm read_shuffle(const clang::CallExpr& shuffle, const clang::Expr& value);
  DoubleTerm operation(DoubleTerm::Kind kind, const clang::Expr& expr,
                       llvm::ArrayRef<const clang::Expr*> operands);
  DoubleTerm deliberate(const clang::Expr& expr);

  const analysis::Body& body_;
  std::function<void(const clang::Stmt*)> visit_;
  llvm::DenseSet<const clang::VarDecl*> accumulators_;
};

}  // namespace kernfit::rules
