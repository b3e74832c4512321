#include "rules/precision/residuals.h"

#include <clang/AST/DeclCXX.h>

namespace kernfit::rules {
namespace {

using namespace clang;

llvm::FoldingSetNodeID identity_of(const ValueDecl& variable) {
  llvm::FoldingSetNodeID id;
  id.AddPointer(&variable);
  return id;
}

bool is_rounded(const Expr* value) {
  return value && analysis::is_float(value->getType()) &&
         analysis::is_double(value->IgnoreParenCasts()->getType());
}

}  // namespace

Residuals::Residuals(const analysis::Body& body) : ast_(body.ast()) {
  for (const VarDecl* variable : llvm::make_first_range(body.all_uses()))
    if (is_rounded(variable->getInit()))
      stores_.emplace(identity_of(*variable), identity(*variable->getInit()));
  for (const Stmt* code : analysis::code_of(body.function()))
    analysis::walk(code, [&](const Stmt& stmt) {
      if (const auto* store = dyn_cast<BinaryOperator>(&stmt);
          store && store->isAssignmentOp() && is_rounded(store->getRHS()))
        stores_.emplace(identity(*store->getLHS()), identity(*store->getRHS()));
      return true;
    });
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&body.function()))
    for (const CXXCtorInitializer* initialiser : constructor->inits())
      if (initialiser->getMember() && is_rounded(initialiser->getInit()))
        stores_.emplace(identity_of(*initialiser->getMember()), identity(*initialiser->getInit()));
}

llvm::FoldingSetNodeID Residuals::identity(const Expr& expr) const {
  const Expr& core = *expr.IgnoreParenCasts();
  if (const VarDecl* variable = analysis::variable_of(core)) return identity_of(*variable);
  if (const auto* member = dyn_cast<MemberExpr>(&core); member && member->isImplicitAccess())
    return identity_of(*member->getMemberDecl());
  llvm::FoldingSetNodeID id;
  core.Profile(id, ast_, /*Canonical=*/true);
  return id;
}

bool Residuals::is_rounding_of(const Expr& narrow, const Expr& wide) const {
  const bool is_cast = is_rounded(&narrow);
  const llvm::FoldingSetNodeID id = identity(narrow);
  const auto first = stores_.lower_bound({id, {}});
  // Spares the pass over `wide`, which would be made at every step of a long sum.
  if (!is_cast && (first == stores_.end() || first->first != id)) return false;
  return is_cast ? id == identity(wide) : stores_.contains({id, identity(wide)});
}

}  // namespace kernfit::rules
