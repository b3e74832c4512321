#pragma once

#include <optional>

#include "analysis/body.h"
#include "numerics/operation.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// An operation that the numerics know, as it stands in the AST.
struct Computation {
  numerics::Op op;
  llvm::SmallVector<const clang::Expr*, 3> operands;
  clang::QualType type;  // that it is carried out in
};

// What a node that changes nothing about a value stands around; null for any other node.
const clang::Expr* wrapped(const clang::Stmt& stmt);

// `expr` without the parentheses, implicit conversions and temporaries around it that keep its value.
const clang::Expr& core_of(const clang::Expr& expr);

// Nothing for a variable, a constant, a cast, a call of the project's own function, and the like.
std::optional<Computation> computation_of(const clang::Expr& core, const frontend::Parsed& parsed);

// For a ?: that picks the lesser or greater of the two values which it compares.
bool is_extremum(const clang::ConditionalOperator& choice, const clang::ASTContext& ast);

// The value of a constant expression, folded as the compiler would. Sees through locals that never change.
std::optional<double> constant_value(const clang::Expr& expr, const Body& body);

}  // namespace kernfit::rules
