#include "analysis/syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace kernfit::analysis {

using namespace clang;

void walk(const Stmt* root, llvm::function_ref<bool(const Stmt&)> visit) {
  if (!root || !visit(*root)) return;
  for (const Stmt* child : root->children()) walk(child, visit);
}

bool contains(const Stmt* root, llvm::function_ref<bool(const Stmt&)> test) {
  return root && (test(*root) ||
                  llvm::any_of(root->children(), [&](const Stmt* child) { return contains(child, test); }));
}

bool alike(const Expr& first, const Expr& second, const ASTContext& ast) {
  llvm::FoldingSetNodeID left;
  llvm::FoldingSetNodeID right;
  first.IgnoreParenImpCasts()->Profile(left, ast, /*Canonical=*/true);
  second.IgnoreParenImpCasts()->Profile(right, ast, /*Canonical=*/true);
  return left == right;
}

const VarDecl* variable_of(const Expr& expr) {
  const auto* name = dyn_cast<DeclRefExpr>(expr.IgnoreParenImpCasts());
  return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

llvm::StringRef name_of(const Expr& expr) {
  const Expr* inner = expr.IgnoreParenImpCasts();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(inner)) return name_of(*element->getBase());
  const ValueDecl* decl = variable_of(*inner);
  if (const auto* member = dyn_cast<MemberExpr>(inner)) decl = member->getMemberDecl();
  return decl && decl->getIdentifier() ? decl->getName() : "";
}

llvm::StringRef library_callee(const CallExpr& call, const frontend::Parsed& parsed) {
  const FunctionDecl* callee = call.getDirectCallee();
  if (!callee || !callee->getIdentifier() || isa<CXXMethodDecl>(callee)) return "";
  return callee->isImplicit() || !parsed.in_project(callee->getLocation()) ? callee->getName() : "";
}

const FunctionDecl* template_given_doubles(const Expr& expr) {
  const auto* call = dyn_cast<CallExpr>(&expr);
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  const FunctionTemplateDecl* generic = callee ? callee->getPrimaryTemplate() : nullptr;
  const auto is_double_value = [](const Expr* argument) { return is_double(argument->getType()); };
  const bool follows = generic && callee->getIdentifier() &&
                       isa<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts()) &&
                       generic->getTemplatedDecl()->getReturnType()->isDependentType() &&
                       llvm::any_of(call->arguments(), is_double_value);
  return follows ? callee : nullptr;
}

const Expr* shuffled_by(const Stmt& stmt, const frontend::Parsed& parsed) {
  const auto* call = dyn_cast<CallExpr>(&stmt);
  const llvm::StringRef name = call ? library_callee(*call, parsed) : "";
  if (!name.starts_with("__shfl") || call->getNumArgs() < 2) return nullptr;
  return call->getArg(name.ends_with("_sync") ? 1 : 0);
}

std::pair<const Expr*, const Expr*> sides_of(const Stmt& stmt) {
  const Expr* expr = isa<Expr>(stmt) ? cast<Expr>(stmt).IgnoreImplicit() : nullptr;
  if (const auto* binary = dyn_cast_or_null<BinaryOperator>(expr); binary && binary->isAssignmentOp())
    return {binary->getLHS(), binary->getRHS()};
  if (const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(expr); call && call->isAssignmentOp())
    return {call->getArg(0), call->getArg(1)};
  return {};
}

llvm::SmallVector<Stmt*, 1> code_of(const FunctionDecl& function) {
  llvm::SmallVector<Stmt*, 1> code;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
    for (const CXXCtorInitializer* initialiser : constructor->inits()) code.push_back(initialiser->getInit());
  code.push_back(function.getBody());
  return code;
}

bool is_shared(const VarDecl& variable) {
  return variable.getType().getAddressSpace() == LangAS::opencl_local ||
         frontend::has_mark(variable, "shared");
}

bool is_float(QualType type) { return !type.isNull() && type->isSpecificBuiltinType(BuiltinType::Float); }
bool is_double(QualType type) { return !type.isNull() && type->isSpecificBuiltinType(BuiltinType::Double); }
bool is_loop(const Stmt& stmt) { return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(stmt); }

}  // namespace kernfit::analysis
