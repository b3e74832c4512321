#include "rules/precision/accumulators.h"

#include <llvm/ADT/SmallPtrSet.h>

namespace kernfit::rules {
namespace {

using namespace clang;
using analysis::Body;
using Variables = llvm::SmallPtrSet<const VarDecl*, 4>;
using Sources = llvm::DenseMap<const VarDecl*, Variables>;

// The innermost loop that repeats `stmt`. What a `for` begins with is not repeated.
const Stmt* loop_around(const Stmt& stmt, const Body& body) {
  for (const Stmt* inner = &stmt; const Stmt* outer = body.parent(*inner); inner = outer)
    if (const auto* counted = dyn_cast<ForStmt>(outer);
        counted ? counted->getInit() != inner : analysis::is_loop(*outer))
      return outer;
  return body.jumps_back() ? body.function().getBody() : nullptr;
}

Variables doubles_in(const Expr* value) {
  Variables found;
  analysis::walk(value, [&](const Stmt& part) {
    if (const auto* name = dyn_cast<DeclRefExpr>(&part); name && analysis::is_double(name->getType()))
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
    if (!analysis::is_double(variable->getType())) continue;
    if (const DeclStmt* declaration = body.declaration(*variable);
        declaration && loop_around(*declaration, body))
      sources[variable] = doubles_in(variable->getInit());
    for (const BinaryOperator* assignment : uses.assignments)
      if (loop_around(*assignment, body)) sources[variable].insert_range(read_by(*assignment));
  }
  return sources;
}

// Whether a value that one turn of a loop gives it is still there in the next.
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

}  // namespace

llvm::DenseSet<const VarDecl*> accumulators_of(const Body& body) {
  const Sources sources = sources_in_loops(body);
  llvm::DenseSet<const VarDecl*> accumulators;
  for (const auto& [variable, uses] : body.all_uses())
    if (analysis::is_double(variable->getType()) &&
        (is_sum_from_zero(*variable, uses.assignments) ||
         (is_carried(*variable, body) && feeds_itself(*variable, sources))))
      accumulators.insert(variable);
  return accumulators;
}

}  // namespace kernfit::rules
