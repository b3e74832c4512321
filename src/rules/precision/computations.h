#pragma once

#include <optional>

#include "analysis/body.h"
#include "numerics/operation.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// An AST node as an operation of numerics/operation.h.
struct Computation {
  numerics::Op op;
  llvm::SmallVector<const clang::Expr*, 3> operands;
  clang::QualType type;  // in which it is carried out
};

// float, half, bfloat16 and the smaller types, built in or from a library.
bool is_narrow_float(clang::QualType type);

// The operand of parentheses, a temporary or an implicit conversion that keeps the value. Otherwise null.
const clang::Expr* wrapped(const clang::Stmt& stmt);

// `expr` without the parentheses, implicit conversions and temporaries around it that keep its value.
const clang::Expr& core_of(const clang::Expr& expr);

// The node that uses the value of `expr`, past any such wrappers.
const clang::Stmt* user_of(const clang::Expr& expr, const Body& body);

// Nothing for a variable, a constant, a cast, a call of the project's own function, and the like.
std::optional<Computation> computation_of(const clang::Expr& core, const frontend::Parsed& parsed);

// `=`, `+=` and so on, built in or overloaded.
bool is_assignment(const clang::Stmt& stmt);

// For a ?: that picks the lesser or greater of the two values which it compares.
bool is_extremum(const clang::ConditionalOperator& choice, const clang::ASTContext& ast);

// Whether nvcc computes this operation in double at compile time, if its operands are constants.
bool is_folded(numerics::Op op, std::optional<double> first_operand);

// The value of a float that is declared first and assigned once later, as in old C. Otherwise null.
const clang::Expr* only_assignment(const clang::VarDecl& variable, const Body& body);

// The value of a constant expression, folded as the compiler would. Sees through variables that never change.
std::optional<double> constant_value(const clang::Expr& expr, const Body& body);

}  // namespace kernfit::rules
