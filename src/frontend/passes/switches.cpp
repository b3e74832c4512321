#include "frontend/passes/switches.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>

#include <limits>

namespace kernfit::frontend {
namespace {

using namespace clang;

constexpr unsigned kMostParameters = std::numeric_limits<Parameters>::digits;

Parameters bit_of(const Stmt& stmt) {
  const auto* name = dyn_cast<DeclRefExpr>(&stmt);
  const auto* parameter = name ? dyn_cast<NonTypeTemplateParmDecl>(name->getDecl()) : nullptr;
  return parameter && parameter->getIndex() < kMostParameters ? Parameters{1} << parameter->getIndex() : 0;
}

bool may_be_constant(const Decl* decl) {
  const auto* variable = dyn_cast<VarDecl>(decl);
  return !variable || variable->isConstexpr() || !variable->hasLocalStorage() ||
         (variable->getType().isConstQualified() &&
          (variable->getType()->isIntegralOrEnumerationType() || variable->getType()->isDependentType()));
}

// Whether the compiler may need the value of what stands directly inside.
bool needs_constants(const Stmt& stmt) {
  if (const auto* declarations = dyn_cast<DeclStmt>(&stmt))
    return llvm::any_of(declarations->decls(), may_be_constant);
  if (const auto* test = dyn_cast<IfStmt>(&stmt)) return test->isConstexpr();
  if (const auto* call = dyn_cast<CallExpr>(&stmt)) return call->getBuiltinCallee() != 0;
  return isa<AsmStmt, LambdaExpr, InitListExpr, ConstantExpr, CaseStmt, ChooseExpr, GotoStmt>(stmt);
}

// Finds the uses of parameters that leave them switches, and where they meet.
class Walk {
 public:
  explicit Walk(SwitchFinder& finder) : finder_(finder) {}

  void statement(const Stmt* stmt, Parameters guards) {
    if (!stmt) return;
    guards |= exits_;
    if (isa<Expr, DeclStmt, ReturnStmt>(stmt)) expression(*stmt, guards);
    if (isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(stmt)) exits_ |= guards;
    if (isa<Expr, DeclStmt, ReturnStmt, AsmStmt>(stmt)) return;
    if (const auto* label = dyn_cast<SwitchCase>(stmt)) return statement(label->getSubStmt(), guards);
    const Expr* test = test_of(*stmt);
    if (test && !needs_constants(*stmt)) guards |= expression(*test, guards);
    for (const Stmt* part : stmt->children())
      if (part != test) statement(part, guards);
  }

  llvm::DenseSet<const Stmt*> harmless;
  std::set<Parameters> meetings;

 private:
  static const Expr* test_of(const Stmt& stmt) {
    if (const auto* branch = dyn_cast<IfStmt>(&stmt)) return branch->getCond();
    if (const auto* choice = dyn_cast<SwitchStmt>(&stmt)) return choice->getCond();
    if (const auto* loop = dyn_cast<ForStmt>(&stmt)) return loop->getCond();
    if (const auto* loop = dyn_cast<WhileStmt>(&stmt)) return loop->getCond();
    const auto* loop = dyn_cast<DoStmt>(&stmt);
    return loop ? loop->getCond() : nullptr;
  }

  Parameters expression(const Stmt& root, Parameters guards) {
    Parameters read = 0;
    std::set<Parameters> in_callees{0};
    for (llvm::SmallVector<const Stmt*> pending{&root}; !pending.empty();) {
      const Stmt* stmt = pending.pop_back_val();
      if (!stmt || needs_constants(*stmt)) continue;
      if (bit_of(*stmt) != 0) harmless.insert(stmt);
      read |= bit_of(*stmt);
      if (const auto* callee = dyn_cast<UnresolvedLookupExpr>(stmt)) hand_on(*callee, in_callees);
      llvm::append_range(pending, stmt->children());
    }
    for (const Parameters inner : in_callees) meetings.insert(guards | read | inner);
    return read;
  }

  // For `callee<a, b>`.
  void hand_on(const UnresolvedLookupExpr& name, std::set<Parameters>& in_callees) {
    const auto* callee =
        name.getNumDecls() == 1 ? dyn_cast<FunctionTemplateDecl>(*name.decls_begin()) : nullptr;
    if (!callee) return;
    const Switches switches = finder_.of(*callee);
    llvm::SmallVector<std::pair<Parameters, Parameters>> theirs_and_ours;
    for (const auto& [index, argument] :
         llvm::enumerate(name.template_arguments().take_front(kMostParameters))) {
      if (argument.getArgument().isPackExpansion()) break;
      if (argument.getArgument().getKind() != TemplateArgument::Expression ||
          (switches.all >> index & 1) == 0)
        continue;
      harmless.insert(argument.getSourceExpression());
      theirs_and_ours.emplace_back(Parameters{1} << index, bit_of(*argument.getSourceExpression()));
    }
    for (const Parameters meeting : switches.meetings) {
      Parameters mapped = 0;
      for (const auto& [theirs, ours] : theirs_and_ours) mapped |= (meeting & theirs) != 0 ? ours : 0;
      in_callees.insert(mapped);
    }
  }

  SwitchFinder& finder_;
  Parameters exits_ = 0;  // that decide whether the code so far has jumped away
};

class OtherUses : public ConstDynamicRecursiveASTVisitor {
 public:
  explicit OtherUses(const Walk& walk) : walk_(walk) {}

  bool VisitDeclRefExpr(const DeclRefExpr* name) override {
    if (!walk_.harmless.contains(name)) found |= bit_of(*name);
    return true;
  }

  Parameters found = 0;

 private:
  const Walk& walk_;
};

}  // namespace

Switches SwitchFinder::of(const FunctionTemplateDecl& generic) {
  // A function that calls itself thus finds none.
  if (const auto [entry, is_new] = known_.try_emplace(generic.getCanonicalDecl()); !is_new)
    return entry->second;
  const FunctionDecl* pattern = generic.getTemplatedDecl()->getDefinition();
  const TemplateParameterList& parameters = *generic.getTemplateParameters();
  const auto is_written_out = [](const FunctionDecl* instance) {
    return instance->getTemplateSpecializationKind() == TSK_ExplicitSpecialization;
  };
  if (!pattern || !pattern->getBody() || pattern->isConstexpr() ||
      pattern->getReturnType()->getContainedAutoType() || parameters.getDepth() > 0 ||
      parameters.size() > kMostParameters || parameters.hasParameterPack() ||
      generic.getASTContext().getSourceManager().isInSystemHeader(pattern->getLocation()) ||
      llvm::any_of(generic.specializations(), is_written_out))
    return {};

  Walk walk(*this);
  walk.statement(pattern->getBody(), 0);
  OtherUses others(walk);
  others.TraverseDecl(pattern->getDescribedFunctionTemplate());
  Switches switches{.meetings = std::move(walk.meetings)};
  for (const auto& [index, parameter] : llvm::enumerate(parameters))
    if (const auto* value = dyn_cast<NonTypeTemplateParmDecl>(parameter);
        value && (value->getType()->isBooleanType() || value->getType()->isEnumeralType()))
      switches.all |= Parameters{1} << index & ~others.found;
  return known_[generic.getCanonicalDecl()] = switches;
}

}  // namespace kernfit::frontend
