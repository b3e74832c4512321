#include "rules/precision/aliases.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <set>

#include "rules/precision/computations.h"
#include "rules/precision/definitions.h"

namespace kernfit::rules {
namespace {

using namespace clang;

bool varies_in(const Expr& expr, const Stmt& loop, const Body& body, int depth) {
  return depth < 8 &&
         contains(
             &expr,
             [&](const Stmt& part) {
               const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_of(cast<Expr>(part)) : nullptr;
               if (!variable || !body.owns(*variable) ||
                   (!variable->getType()->isIntegerType() && !variable->getType()->isPointerType()))
                 return false;
               if (const Expr* value = body.only_value(*variable))
                 return varies_in(*value, loop, body, depth + 1);
               // A counter that an outer loop restarts takes the same values again.
               const auto* counted = dyn_cast<ForStmt>(&loop);
               if (counted && contains(counted->getInc(), [&](const Stmt& step) {
                     return isa<DeclRefExpr>(step) && variable_of(cast<Expr>(step)) == variable;
                   }))
                 return true;
               return llvm::any_of(body.uses(*variable).assignments, [&](const BinaryOperator* assignment) {
                 const auto loops = loops_around(*assignment, body);
                 return !loops.empty() && loops.front() == &loop &&
                        (assignment->isCompoundAssignmentOp() ||
                         varies_in(*assignment->getRHS(), loop, body, depth + 1));
               });
             });
}

// Which pointers and references a function makes from which variables.
class Derivations {
 public:
  explicit Derivations(const Body& body) : body_(body) {
    for (const auto& [variable, uses] : body.all_uses()) {
      if (!variable->getType()->isPointerType() && !variable->getType()->isReferenceType()) continue;
      if (body.declaration(*variable) && variable->hasInit()) link(variable, base_of(*variable->getInit()));
      for (const BinaryOperator* assignment : uses.assignments)
        if (assignment->getType()->isPointerType()) link(variable, base_of(*assignment->getRHS()));
    }
  }

  const Aliases& aliases_of(const VarDecl& base) {
    Aliases& aliases = aliases_[&base];
    if (!aliases.insert(&base) ||
        (body_.owns(base) && !base.getType()->isPointerType() && !body_.uses(base).escapes))
      return aliases;
    for (size_t next = 0; next < aliases.size(); ++next)
      if (const auto linked = links_.find(aliases[next]); linked != links_.end())
        for (const auto& use : linked->second) aliases.insert(use->first);
    return aliases;
  }

 private:
  using Use = llvm::MapVector<const VarDecl*, Uses>::const_iterator;

  void link(const VarDecl* variable, const VarDecl* source) {
    const auto& all = body_.all_uses();
    if (!all.contains(source)) return;
    links_[variable].insert(all.find(source));
    links_[source].insert(all.find(variable));
  }

  const Body& body_;
  llvm::DenseMap<const VarDecl*, std::set<Use>> links_;  // both ways, in the order of first use
  std::map<const VarDecl*, Aliases> aliases_;
};

}  // namespace

const VarDecl* base_of(const Expr& place) {
  const Expr* expr = place.IgnoreParenCasts();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expr)) return base_of(*element->getBase());
  if (const auto* member = dyn_cast<MemberExpr>(expr)) return base_of(*member->getBase());
  if (const auto* lane = dyn_cast<ExtVectorElementExpr>(expr)) return base_of(*lane->getBase());
  if (const auto* unary = dyn_cast<UnaryOperator>(expr)) return base_of(*unary->getSubExpr());
  if (const auto* binary = dyn_cast<BinaryOperator>(expr)) return base_of(*binary->getLHS());
  if (const auto* access = dyn_cast<CXXOperatorCallExpr>(expr)) return base_of(*access->getArg(0));
  return variable_of(*expr);
}

const Aliases& aliases_of(const VarDecl& base, const Body& body) {
  return body.get<Derivations>().aliases_of(base);
}

std::vector<const CallExpr*> swaps_in(const Body& body) {
  std::vector<const CallExpr*> swaps;
  walk(body.function().getBody(), [&](const Stmt& stmt) {
    const auto* call = dyn_cast<CallExpr>(&stmt);
    const FunctionDecl* callee = call && call->getNumArgs() == 2 ? call->getDirectCallee() : nullptr;
    if (callee && callee->getIdentifier() && callee->getName().contains_insensitive("swap"))
      swaps.push_back(call);
    return true;
  });
  return swaps;
}

bool may_share_array(const Expr& first, const Expr& second, llvm::ArrayRef<const CallExpr*> swaps,
                     const Body& body) {
  if (!first.getType()->isPointerType() || !second.getType()->isPointerType()) return false;
  const auto array_of = [](const Expr& pointer) {
    const VarDecl* base = base_of(pointer);
    return base && !base->getType().getNonReferenceType()->isRecordType() ? base : nullptr;
  };
  const auto are_same = [&](const Expr& left, const Expr& right) {
    return array_of(left) ? aliases_of(*array_of(left), body).contains(array_of(right))
                          : alike(left, right, body.ast());
  };
  const auto swaps_them = [&](const CallExpr* swap) {
    return llvm::all_of(swap->arguments(),
                        [&](const Expr* each) { return are_same(first, *each) || are_same(second, *each); });
  };
  return are_same(first, second) || llvm::any_of(swaps, swaps_them);
}

std::optional<double> constant_index(const Expr& place, const Body& body) {
  const auto* element = dyn_cast<ArraySubscriptExpr>(&place);
  return element && variable_of(*element->getBase()) ? constant_value(*element->getIdx(), body)
                                                     : std::nullopt;
}

bool is_another_element(const Expr& stored, const Expr& read, bool later, const Body& body) {
  if (!body.parent(stored)) return false;
  if (!alike(stored, read, body.ast())) {
    const auto first = constant_index(stored, body), second = constant_index(read, body);
    return base_of(stored) == base_of(read) && first && second && first != second;
  }
  // `a[i] *= 0.9` meets a new element in each iteration of a loop over i.
  return later && llvm::all_of(loops_around(stored, body), [&](const Stmt* loop) {
           return !body.encloses(*loop, read) || varies_in(stored, *loop, body, 0);
         });
}

bool is_indirect(const CallExpr& call) {
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(call.getDirectCallee());
  return method ? method->isVirtual() : !call.getDirectCallee() && !call.isTypeDependent();
}

bool may_call_indirectly(const CallExpr& call, const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  if (const FunctionDecl* named = call.getDirectCallee())
    return is_indirect(call) && method && method->isVirtual() &&
           method->getDeclName() == named->getDeclName();
  return is_indirect(call) && call.getNumArgs() == function.getNumParams() &&
         function.getASTContext().hasSameUnqualifiedType(call.getType(),
                                                         function.getReturnType().getNonReferenceType());
}

}  // namespace kernfit::rules
