#include "analysis/kernels.h"

#include <clang/AST/ASTContext.h>

#include "analysis/live_code.h"
#include "analysis/threads/intrinsics.h"

namespace kernfit::analysis {
namespace {

using namespace clang;

// 1 for threadIdx.y and get_local_id(1), and so on; 0 for anything else.
int axis_read_by(const Stmt& stmt, const frontend::Parsed& parsed) {
  if (const auto* member = dyn_cast<MemberExpr>(&stmt); member && name_of(*member->getBase()) == "threadIdx")
    return name_of(*member) == "z" ? 2 : name_of(*member) == "y";
  const auto* call = parsed.ast.getLangOpts().OpenCL ? dyn_cast<CallExpr>(&stmt) : nullptr;
  if (!call || call->getNumArgs() != 1 || !library_callee(*call, parsed).ends_with("al_id")) return 0;
  const auto* axis = dyn_cast<IntegerLiteral>(call->getArg(0)->IgnoreParenImpCasts());
  return axis ? static_cast<int>(axis->getValue().getLimitedValue(2)) : 0;
}

}  // namespace

Kernel summarise(const FunctionDecl& function, const UnitIndex& unit) {
  Kernel kernel{&function};
  const frontend::Parsed& parsed = unit.parsed();
  for (const ParmVarDecl* parameter : function.parameters())
    if (const QualType pointee = parameter->getType()->getPointeeType();
        !pointee.isNull() && pointee.getAddressSpace() == LangAS::opencl_local)
      kernel.shared.insert(parameter);
  unit.live_code().walk(&function, [&](const Stmt& stmt, const FunctionDecl& within) {
    if (kernel.functions.empty() || kernel.functions.back() != &within) kernel.functions.insert(&within);
    kernel.dimensions = std::max(kernel.dimensions, axis_read_by(stmt, parsed) + 1);
    if (const auto* name = dyn_cast<DeclRefExpr>(&stmt)) {
      if (const auto* variable = dyn_cast<VarDecl>(name->getDecl()); variable && is_shared(*variable))
        kernel.shared.insert(variable);
    } else if (const auto* call = dyn_cast<CallExpr>(&stmt); call && call->getDirectCallee()) {
      const Intrinsic kind = classify(*call->getDirectCallee(), parsed);
      kernel.synchronises |= kind == Intrinsic::barrier || kind == Intrinsic::warp_sync;
      kernel.has_legacy_warp_operation |= kind == Intrinsic::legacy_warp;
    } else if (isa<GCCAsmStmt>(stmt)) {
      kernel.has_legacy_warp_operation |= is_legacy_warp_operation(stmt, parsed);
    }
    return true;
  });
  return kernel;
}

Kernels::Kernels(const UnitIndex& unit) {
  for (const frontend::Function& function : unit.parsed().functions)
    if (function.kernel && !function.decl->isDependentContext())
      all.push_back(summarise(*function.decl, unit));
}

}  // namespace kernfit::analysis
