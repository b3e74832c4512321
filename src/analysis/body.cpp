#include "analysis/body.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/CharInfo.h>

#include "analysis/live_code.h"
#include "analysis/splice.h"

namespace kernfit::analysis {

using namespace clang;

Body::Body(const UnitIndex& unit, const FunctionDecl& function)
    : unit_(unit), function_(function), parents_(function.getBody()) {
  for (Stmt* root : code_of(function)) {
    if (root != function.getBody()) parents_.addStmt(root);
    walk(root, [&](const Stmt& stmt) {
      starts_.try_emplace(&stmt, starts_.size());
      if (const auto* jump = dyn_cast<GotoStmt>(&stmt))
        jumps_back_ |= starts_.contains(jump->getLabel()->getStmt());
      if (const auto* use = dyn_cast<DeclRefExpr>(&stmt))
        if (const auto* variable = dyn_cast<VarDecl>(use->getDecl())) note_use(*use, *variable);
      if (const auto* declaration = dyn_cast<DeclStmt>(&stmt))
        for (const Decl* decl : declaration->decls())
          if (const auto* variable = dyn_cast<VarDecl>(decl)) {
            declarations_[variable] = declaration;
            if (variable->hasInit()) initialised_[variable->getInit()] = variable;
          }
      return true;
    });
  }
}

void Body::note_use(const DeclRefExpr& use, const VarDecl& variable) {
  Uses& uses = uses_[&variable];
  const Stmt* user = parent(use);
  const Stmt* used = &use;
  // `a.x`, and `c ? a : b` of two variables, are still places, which are read or written afterwards.
  while (isa_and_nonnull<ParenExpr, ConditionalOperator, MemberExpr>(user))
    used = std::exchange(user, parent(*user));
  const auto* conversion = dyn_cast_or_null<ImplicitCastExpr>(user);
  const auto* assignment = dyn_cast_or_null<BinaryOperator>(user);
  const auto* step = dyn_cast_or_null<UnaryOperator>(user);
  const auto* expr = dyn_cast_or_null<Expr>(user);
  if (assignment && assignment->isAssignmentOp() && assignment->getLHS() == used) {
    uses.assignments.push_back(assignment);
    uses.writes.push_back(assignment);
    uses.escapes |= assignment->getLHS()->IgnoreParens() != &use;
  } else if (step && step->isIncrementDecrementOp()) {
    uses.stepped = true;
    uses.writes.push_back(step);
  } else if (isa_and_nonnull<UnaryExprOrTypeTraitExpr>(user)) {
    uses.type_is_used = true;
  } else if (!isa_and_nonnull<ExplicitCastExpr>(user) || !expr->getType()->isVoidType()) {
    uses.reads.push_back(&use);
    // Bound to a reference to const, as by std::max, it is still only read.
    const bool read =
        use.getType().isConstQualified() || (expr && expr->isTypeDependent() && !isa<CallExpr>(expr)) ||
        (conversion &&
         (conversion->getCastKind() == CK_LValueToRValue || conversion->getType().isConstQualified()));
    uses.escapes |= !read;
    const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(user);
    // What a lambda does with a capture is among the uses.
    if (!read && !isa_and_nonnull<LambdaExpr>(user))
      uses.writes.push_back(call && call->getOperator() == OO_Equal && call->getArg(0) == used ? expr : &use);
  }
  uses.type_is_used |= use.refersToEnclosingVariableOrCapture();
}

bool Body::encloses(const Stmt& outer, const Stmt& inner) const {
  const Stmt* stmt = &inner;
  while (stmt && stmt != &outer) stmt = parent(*stmt);
  return stmt != nullptr;
}

bool Body::precedes(const Stmt& first, const Stmt& second) const {
  return position(first) < position(second) && !encloses(first, second);
}

bool Body::is_live(const Stmt& stmt) const { return unit_.live_code().is_live(stmt, function_); }

bool Body::owns(const VarDecl& variable) const {
  return variable.hasLocalStorage() && variable.getDeclContext() == &function_ &&
         !variable.getType()->isReferenceType() && !variable.getType().isVolatileQualified() &&
         !is_shared(variable);
}

const Uses& Body::uses(const VarDecl& variable) const {
  const auto found = uses_.find(&variable);
  return found == uses_.end() ? unused_ : found->second;
}

const Expr* Body::only_value(const VarDecl& variable) const {
  return is_unchanged(variable) && !isa<ParmVarDecl>(variable) ? variable.getInit() : nullptr;
}

bool Body::may_hide_uses() const {
  const SourceRange range = function_.getBody()->getSourceRange();
  if (!may_hide_uses_)
    may_hide_uses_ =
        crosses_conditional(range, parsed()) || text_around(range, parsed()).contains("decltype");
  return *may_hide_uses_;
}

const llvm::StringSet<>& Body::names() const {
  if (names_) return *names_;
  names_.emplace();
  const FunctionDecl* written = function_.getTemplateInstantiationPattern();
  const auto in_word = [](char c) { return isAsciiIdentifierContinue(c); };
  for (llvm::StringRef text = text_around((written ? *written : function_).getSourceRange(), parsed());
       !text.empty(); text = text.drop_while(in_word).drop_until(in_word))
    names_->insert(text.take_while(in_word));
  for (const VarDecl* variable : llvm::make_first_range(uses_)) names_->insert(variable->getName());
  return *names_;
}

std::string Body::fresh_name(const std::string& wanted) const {
  int number = 1;
  return fresh_name(wanted, number);
}

std::string Body::fresh_name(const std::string& wanted, int& number) const {
  for (;;) {
    std::string name = number == 1 ? wanted : wanted + "_" + std::to_string(number);
    ++number;
    if (!names().contains(name) && !parsed().ast.Idents.get(name).hadMacroDefinition()) return name;
  }
}

}  // namespace kernfit::analysis
