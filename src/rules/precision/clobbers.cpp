#include "rules/precision/clobbers.h"

#include <clang/AST/ExprCXX.h>

#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;

bool may_write_memory(const Stmt& stmt, const frontend::Parsed& parsed) {
  if (const auto* call = dyn_cast<CallExpr>(&stmt))
    return !computation_of(*call, parsed) && !library_callee(*call, parsed).starts_with("make_");
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&stmt))
    return !construction->getConstructor()->isTrivial();
  return isa<AsmStmt, RecoveryExpr>(stmt);
}

}  // namespace

Clobbers::Clobbers(const Expr& value, const Body& body) : body_(body) {
  if (value.isGLValue()) reads_.push_back(place_of(value));
  walk(&value, [&](const Stmt& stmt) {
    const auto* conversion = dyn_cast<ImplicitCastExpr>(&stmt);
    if (conversion && conversion->getCastKind() == CK_LValueToRValue)
      reads_.push_back(place_of(*conversion->getSubExpr()));
    else if (const auto* name = dyn_cast<DeclRefExpr>(&stmt); name && isa<VarDecl>(name->getDecl()))
      reads_.push_back(place_of(*name));
    return true;
  });
}

Clobbers::Place Clobbers::place_of(const Expr& lvalue) {
  const Expr* expr = lvalue.IgnoreParenImpCasts();
  if (const VarDecl* variable = variable_of(*expr)) return {variable, variable->getType()->isReferenceType()};
  const Expr* base = nullptr;
  if (const auto* member = dyn_cast<MemberExpr>(expr);
      member && !member->getMemberDecl()->getType()->isReferenceType())
    base = member->getBase();
  if (const auto* lane = dyn_cast<ExtVectorElementExpr>(expr)) base = lane->getBase();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expr)) base = element->getBase();
  if (const auto* unary = dyn_cast<UnaryOperator>(expr); unary && unary->getOpcode() == UO_Deref)
    base = unary->getSubExpr();
  if (!base) return {nullptr, true};
  if (!base->IgnoreParenImpCasts()->getType()->isPointerType()) return place_of(*base);
  return {variable_of(*base), true};
}

bool Clobbers::reachable_from_outside(const Place& place) const {
  if (place.indirect) return true;
  const VarDecl& variable = *place.variable;
  if (variable.getType().isConstQualified() || frontend::has_mark(variable, "constant")) return false;
  return !body_.owns(variable) || body_.uses(variable).escapes;
}

bool Clobbers::may_overlap(const Place& written, const Place& read) const {
  if (!written.indirect && !read.indirect) return written.variable == read.variable;
  if (!reachable_from_outside(written) || !reachable_from_outside(read)) return false;
  // A local pointer may be derived from a restricted one, but another parameter may not.
  const auto is_parameter = [&](const Place& place) {
    return isa_and_nonnull<ParmVarDecl>(place.variable) && body_.owns(*place.variable) &&
           !body_.uses(*place.variable).changes();
  };
  return !is_parameter(written) || !is_parameter(read) || written.variable == read.variable ||
         !(written.variable->getType().isRestrictQualified() ||
           read.variable->getType().isRestrictQualified());
}

bool Clobbers::within(const Stmt& stmt) const {
  const auto overwrites = [&](const Place& written) {
    return llvm::any_of(reads_, [&](const Place& read) { return may_overlap(written, read); });
  };
  return contains(&stmt, [&](const Stmt& part) {
    if (const auto* binary = dyn_cast<BinaryOperator>(&part))
      return binary->isAssignmentOp() && overwrites(place_of(*binary->getLHS()));
    if (const auto* unary = dyn_cast<UnaryOperator>(&part))
      return unary->isIncrementDecrementOp() && overwrites(place_of(*unary->getSubExpr()));
    return may_write_memory(part, body_.parsed()) && overwrites({nullptr, true});
  });
}

bool Clobbers::declared_within(const Stmt& stmt) const {
  return llvm::any_of(reads_, [&](const Place& read) {
    const DeclStmt* declaration = read.variable ? body_.declaration(*read.variable) : nullptr;
    return declaration && body_.encloses(stmt, *declaration);
  });
}

}  // namespace kernfit::rules
