// C++ code can hold the number of the target in a constant, return it from a function, compare it and print
// it. A comparison with a constant splits the targets in two, and printing does not split them. After any
// other use, such as in a template argument, the parse covers only its own capability.

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/IdentifierTable.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "catalog/guards.h"
#include "frontend/parser/parsed.h"
#include "frontend/passes/pass.h"

namespace kernfit::frontend {
namespace {

using llvm::dyn_cast;

class ValueFollower : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  ValueFollower(const Parsed& parsed, catalog::Target pass, PassFacts& facts)
      : parsed_(parsed), pass_(pass), facts_(facts) {}

  bool VisitVarDecl(const clang::VarDecl* variable) override {
    if (!llvm::isa<clang::ParmVarDecl>(variable) && !variable->getDeclContext()->isDependentContext())
      hold(variable, variable->getInit());
    return true;
  }

  bool VisitFunctionDecl(const clang::FunctionDecl* function) override {
    const auto* body = llvm::dyn_cast_or_null<clang::CompoundStmt>(function->getBody());
    if (body && body->size() == 1 && !function->isDependentContext())
      if (const auto* only = dyn_cast<clang::ReturnStmt>(body->body_front()))
        hold(function, only->getRetValue());
    return true;
  }

  bool VisitBinaryOperator(const clang::BinaryOperator* comparison) override {
    if (!comparison->isComparisonOp() ||
        (macro_in(comparison->getLHS()).empty() && macro_in(comparison->getRHS()).empty()))
      return true;
    const auto left = operand(comparison->getLHS());
    const auto right = operand(comparison->getRHS());
    if (!left || !right) return true;
    if (const auto holds =
            catalog::targets_where(formatted("{0} {1} {2}", *left, comparison->getOpcodeStr(), *right))) {
      facts_.split(*holds, pass_);
      understood_.insert(comparison->getLHS()->IgnoreParenCasts());
      understood_.insert(comparison->getRHS()->IgnoreParenCasts());
    }
    return true;
  }

  // A function that gets the number without being constexpr is taken to report it.
  bool VisitCallExpr(const clang::CallExpr* call) override {
    if (const clang::FunctionDecl* callee = call->getDirectCallee(); callee && !callee->isConstexpr())
      for (const clang::Expr* argument : call->arguments()) understood_.insert(argument->IgnoreParenCasts());
    return true;
  }

  // Parents are visited before their children.
  bool VisitExpr(const clang::Expr* expr) override {
    if (expr != expr->IgnoreParenCasts() || understood_.contains(expr)) return true;
    const llvm::StringRef macro = macro_in(expr);
    if (macro.empty()) return true;
    const int value = catalog::macro_value(macro, pass_).value_or(0);
    facts_.split(catalog::targets_where(formatted("{0} == {1}", macro, value)).value(), pass_);
    return true;
  }

 private:
  // The target macro whose number the expression is; empty if none.
  llvm::StringRef macro_in(const clang::Expr* expr) const {
    expr = expr->IgnoreParenCasts();
    if (llvm::isa<clang::IntegerLiteral>(expr)) {
      const clang::IdentifierInfo* macro = target_macro_at(expr->getExprLoc(), parsed_.preprocessor);
      return macro ? macro->getName() : "";
    }
    const clang::Decl* holder = nullptr;
    if (const auto* call = dyn_cast<clang::CallExpr>(expr)) holder = call->getDirectCallee();
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(expr))
      holder = dyn_cast<clang::VarDecl>(name->getDecl());
    return holder ? holders_.lookup(holder->getCanonicalDecl()) : "";
  }

  std::optional<std::string> operand(const clang::Expr* expr) const {
    if (const llvm::StringRef macro = macro_in(expr); !macro.empty()) return macro.str();
    clang::Expr::EvalResult result;
    if (expr->isValueDependent() || !expr->EvaluateAsInt(result, parsed_.ast)) return std::nullopt;
    return llvm::toString(result.Val.getInt(), 10);
  }

  void hold(const clang::Decl* holder, const clang::Expr* value) {
    if (const llvm::StringRef macro = value ? macro_in(value) : ""; !macro.empty()) {
      holders_[holder->getCanonicalDecl()] = macro;
      understood_.insert(value->IgnoreParenCasts());
    }
  }

  const Parsed& parsed_;
  catalog::Target pass_;
  PassFacts& facts_;
  llvm::DenseMap<const clang::Decl*, llvm::StringRef> holders_;
  llvm::DenseSet<const clang::Expr*> understood_;
};

}  // namespace

void follow_target_values(const Parsed& parsed, catalog::Target pass, PassFacts& facts) {
  if (!facts.uses_target_value) return;
  ValueFollower follower(parsed, pass, facts);
  for (const clang::Decl* decl : parsed.declarations) follower.TraverseDecl(decl);
}

}  // namespace kernfit::frontend
