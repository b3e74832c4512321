#include "rules/features/kernel_work.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/card_queries.h"
#include "analysis/live_code.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using llvm::dyn_cast;

// Whether this is a local variable, or a part of one.
bool is_local(const clang::Expr* place) {
  place = place->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<clang::MemberExpr>(place))
    return !member->isArrow() && is_local(member->getBase());
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(place))
    return element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType() &&
           is_local(element->getBase());
  const auto* name = dyn_cast<clang::DeclRefExpr>(place);
  const auto* variable = name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType();
}

// A function whose body is not to be seen does something, unless it only turns values into a value.
bool may_act(const clang::FunctionDecl& function) {
  const auto gives_access = [](const clang::ParmVarDecl* parameter) {
    const clang::QualType type = parameter->getType();
    return type->isPointerType() || (type->isReferenceType() && !type->getPointeeType().isConstQualified());
  };
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  return function.getReturnType()->isVoidType() || llvm::any_of(function.parameters(), gives_access) ||
         (method && method->isInstance() && !method->isConst());
}

bool acts(const clang::Stmt& statement, const frontend::Parsed& parsed) {
  if (llvm::isa<clang::AsmStmt, clang::RecoveryExpr, clang::AtomicExpr, clang::CXXDeleteExpr>(statement))
    return true;
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement))
    return binary->isAssignmentOp() && !is_local(binary->getLHS());
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&statement))
    return unary->isIncrementDecrementOp() && !is_local(unary->getSubExpr());
  const auto* call = dyn_cast<clang::CallExpr>(&statement);
  if (!call) return false;
  const clang::FunctionDecl* callee = call->getDirectCallee();
  if (!callee || callee->isTrivial()) return true;
  return parsed.in_project(callee->getLocation()) ? !callee->hasBody() : may_act(*callee);
}

}  // namespace

std::vector<KernelWork> kernel_work(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  LiveCode& live = context.index.live_code();
  std::vector<KernelWork> kernels;
  for (const frontend::Function& function : parsed.functions) {
    if (!function.kernel || function.decl->isDependentContext()) continue;
    // One that is written empty is meant so, and needs no parse for another target.
    const auto body = clang::CharSourceRange::getTokenRange(function.decl->getBody()->getSourceRange());
    if (parsed.text(body).ltrim("{ \t\r\n") == "}") continue;
    KernelWork& kernel = kernels.emplace_back();
    llvm::raw_string_ostream name(kernel.name);
    function.decl->getNameForDiagnostic(name, parsed.ast.getPrintingPolicy(), /*Qualified=*/false);
    kernel.where = parsed.locate(function.decl->getLocation());
    kernel.empty =
        live.walk(function.decl, [&](const clang::Stmt& statement, const clang::FunctionDecl& /*within*/) {
          return !acts(statement, parsed);
        });
    if (!kernel.empty) continue;
    const auto launches = context.index.get<Launches>().of(*function.decl);
    if (launches.empty()) continue;
    kernel.launched_on = {};
    for (const Launch* launch : launches) kernel.launched_on |= cards_reaching(*launch, context.index);
  }
  return kernels;
}

}  // namespace kernfit::rules
