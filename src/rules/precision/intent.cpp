#include "rules/precision/intent.h"

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "rules/precision/definitions.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using Variables = llvm::SmallPtrSet<const VarDecl*, 4>;
using Sources = llvm::DenseMap<const VarDecl*, Variables>;

const Stmt* loop_around(const Stmt& stmt, const Body& body) {
  const auto loops = loops_around(stmt, body);
  return loops.empty() ? nullptr : loops.front();
}

Variables doubles_in(const Expr* value) {
  Variables found;
  walk(value, [&](const Stmt& part) {
    if (const auto* name = dyn_cast<DeclRefExpr>(&part); name && is_double(name->getType()))
      found.insert(analysis::variable_of(*name));
    return true;
  });
  return found;
}

Variables read_by(const BinaryOperator& assignment) {
  return doubles_in(assignment.isCompoundAssignmentOp() ? &assignment : assignment.getRHS());
}

bool is_zero(const Expr* value) {
  value = value ? value->IgnoreParenImpCasts() : nullptr;
  if (const auto* whole = dyn_cast_or_null<IntegerLiteral>(value)) return whole->getValue().isZero();
  const auto* real = dyn_cast_or_null<FloatingLiteral>(value);
  return real && real->getValue().isZero();
}

bool is_sum_from_zero(const VarDecl& variable, llvm::ArrayRef<const BinaryOperator*> assignments) {
  if (assignments.empty()) return false;
  const auto adds = [&](const BinaryOperator* assignment) {
    return read_by(*assignment).contains(&variable);
  };
  return is_zero(variable.hasInit() ? variable.getInit() : assignments.front()->getRHS()) &&
         llvm::any_of(assignments, adds);
}

// For each double, those that it is computed from inside loops.
Sources sources_in_loops(const Body& body) {
  Sources sources;
  for (const auto& [variable, uses] : body.all_uses()) {
    if (!is_double(variable->getType())) continue;
    if (const DeclStmt* declaration = body.declaration(*variable);
        declaration && loop_around(*declaration, body))
      sources[variable] = doubles_in(variable->getInit());
    for (const BinaryOperator* assignment : uses.assignments)
      if (loop_around(*assignment, body)) sources[variable].insert_range(read_by(*assignment));
  }
  return sources;
}

// Whether a value that one iteration of a loop gives it is still there in the next.
bool is_carried(const VarDecl& variable, const Body& body) {
  const DeclStmt* declaration = body.declaration(variable);
  const Stmt* home = declaration ? loop_around(*declaration, body) : nullptr;
  return llvm::any_of(body.uses(variable).assignments, [&](const BinaryOperator* assignment) {
    return body.jumps_back() || loop_around(*assignment, body) != home;
  });
}

// A sum may come back through other variables, as in Kahan's: t = sum + y; sum = t.
bool feeds_itself(const VarDecl& variable, const Sources& sources) {
  Variables seen;
  for (llvm::SmallVector<const VarDecl*> pending{&variable}; !pending.empty() && !seen.contains(&variable);)
    for (const VarDecl* source : sources.lookup(pending.pop_back_val()))
      if (seen.insert(source).second) pending.push_back(source);
  return seen.contains(&variable);
}

llvm::FoldingSetNodeID identity_of(const ValueDecl& variable) {
  llvm::FoldingSetNodeID id;
  id.AddPointer(&variable);
  return id;
}

bool is_rounded(const Expr* value) {
  return value && is_float(value->getType()) && is_double(value->IgnoreParenCasts()->getType());
}

}  // namespace

llvm::DenseSet<const VarDecl*> accumulators_of(const Body& body) {
  const Sources sources = sources_in_loops(body);
  llvm::DenseSet<const VarDecl*> accumulators;
  for (const auto& [variable, uses] : body.all_uses())
    if (is_double(variable->getType()) && (is_sum_from_zero(*variable, uses.assignments) ||
                                           (is_carried(*variable, body) && feeds_itself(*variable, sources))))
      accumulators.insert(variable);
  return accumulators;
}

Residuals::Residuals(const analysis::Body& body) : ast_(body.ast()) {
  for (const VarDecl* variable : llvm::make_first_range(body.all_uses()))
    if (is_rounded(variable->getInit()))
      stores_.emplace(identity_of(*variable), identity(*variable->getInit()));
  for (const Stmt* code : analysis::code_of(body.function()))
    walk(code, [&](const Stmt& stmt) {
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
