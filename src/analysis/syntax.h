#pragma once

// Small questions about Clang's tree, which rules and fixes share.

#include <clang/AST/Expr.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "frontend/parser/parsed.h"

namespace kernfit::analysis {

// Calls `visit` for a statement and all inside it, in source order. Where `visit` returns
// false, the inside is skipped.
void walk(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> visit);

// Whether `test` holds for a statement or for any part of it.
bool contains(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> test);

// Whether two expressions are written alike and name the same things.
bool alike(const clang::Expr& first, const clang::Expr& second, const clang::ASTContext& ast);

// The variable that an expression is, parentheses and implicit conversions aside.
const clang::VarDecl* variable_of(const clang::Expr& expr);

// The variable, member or array that an expression reads or writes.
llvm::StringRef name_of(const clang::Expr& expr);

// The name of the library function that is called, such as "sinf". Empty for the project's own functions.
llvm::StringRef library_callee(const clang::CallExpr& call, const frontend::Parsed& parsed);

// For `square(x * 0.1)`, the function: a template that returns double because it is given one. Otherwise
// null.
const clang::FunctionDecl* template_given_doubles(const clang::Expr& expr);

// The value that a warp shuffle such as __shfl_sync passes on; null if `stmt` is no shuffle.
const clang::Expr* shuffled_by(const clang::Stmt& stmt, const frontend::Parsed& parsed);

// The left and right side of an assignment, compound or not, built in or by an operator. Otherwise null.
std::pair<const clang::Expr*, const clang::Expr*> sides_of(const clang::Stmt& stmt);

// A constructor's initialisers, and then the body.
llvm::SmallVector<clang::Stmt*, 1> code_of(const clang::FunctionDecl& function);

// __shared__, or OpenCL's __local.
bool is_shared(const clang::VarDecl& variable);

bool is_float(clang::QualType type);
bool is_double(clang::QualType type);
bool is_loop(const clang::Stmt& stmt);

}  // namespace kernfit::analysis
