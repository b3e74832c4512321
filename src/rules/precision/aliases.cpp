#include "rules/precision/aliases.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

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

// Whether one of the definitions of a pointer or reference is made from `source`.
bool is_derived_from(const VarDecl& variable, const VarDecl& source, const Body& body) {
  if (!variable.getType()->isPointerType() && !variable.getType()->isReferenceType()) return false;
  const auto is_from_source = [&](const BinaryOperator* assignment) {
    return assignment->getType()->isPointerType() && base_of(*assignment->getRHS()) == &source;
  };
  return (body.declaration(variable) && variable.hasInit() && base_of(*variable.getInit()) == &source) ||
         llvm::any_of(body.uses(variable).assignments, is_from_source);
}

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

llvm::SmallVector<const VarDecl*, 2> aliases_of(const VarDecl& base, const Body& body) {
  llvm::SmallVector<const VarDecl*, 2> aliases{&base};
  if (body.owns(base) && !base.getType()->isPointerType() && !body.uses(base).escapes) return aliases;
  for (size_t next = 0; next < aliases.size(); ++next)
    for (const VarDecl* other : llvm::make_first_range(body.all_uses()))
      if ((is_derived_from(*other, *aliases[next], body) || is_derived_from(*aliases[next], *other, body)) &&
          !llvm::is_contained(aliases, other))
        aliases.push_back(other);
  return aliases;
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
    return array_of(left) ? llvm::is_contained(aliases_of(*array_of(left), body), array_of(right))
                          : alike(left, right, body.ast());
  };
  const auto swaps_them = [&](const CallExpr* swap) {
    return llvm::all_of(swap->arguments(),
                        [&](const Expr* each) { return are_same(first, *each) || are_same(second, *each); });
  };
  return are_same(first, second) || llvm::any_of(swaps, swaps_them);
}

bool is_another_element(const Expr& stored, const Expr& read, bool later, const Body& body) {
  if (!body.parent(stored)) return false;
  if (!alike(stored, read, body.ast())) {
    const auto index_of = [&](const Expr& place) {
      const auto* element = dyn_cast<ArraySubscriptExpr>(&place);
      return element && variable_of(*element->getBase()) ? constant_value(*element->getIdx(), body)
                                                         : std::nullopt;
    };
    return base_of(stored) == base_of(read) && index_of(stored) && index_of(read) &&
           index_of(stored) != index_of(read);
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
