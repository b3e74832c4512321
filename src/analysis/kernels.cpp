#include "analysis/kernels.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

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

void note(const Stmt& stmt, const frontend::Parsed& parsed, Kernel& kernel) {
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
}

Kernel with_parameters(const FunctionDecl& function) {
  Kernel kernel{&function};
  for (const ParmVarDecl* parameter : function.parameters())
    if (const QualType pointee = parameter->getType()->getPointeeType();
        !pointee.isNull() && pointee.getAddressSpace() == LangAS::opencl_local)
      kernel.shared.insert(parameter);
  return kernel;
}

// Of one function as it is written, with the project's functions that it names.
Kernel own_code_of(const FunctionDecl& function, const frontend::Parsed& parsed) {
  Kernel own{&function};
  const auto add = [&](const Decl* named) {
    const auto* callee = dyn_cast_or_null<FunctionDecl>(named);
    if (const FunctionDecl* definition = nullptr;
        callee && callee->getBody(definition) && parsed.in_project(definition->getLocation()))
      own.functions.insert(definition);
  };
  for (const Stmt* code : code_of(function))
    walk(code, [&](const Stmt& stmt) {
      note(stmt, parsed, own);
      if (const auto* name = dyn_cast<DeclRefExpr>(&stmt)) add(name->getDecl());
      if (const auto* member = dyn_cast<MemberExpr>(&stmt)) add(member->getMemberDecl());
      if (const auto* made = dyn_cast<CXXConstructExpr>(&stmt))
        add(made->getConstructor()), add(made->getConstructor()->getParent()->getDestructor());
      return true;
    });
  return own;
}

}  // namespace

Kernel summarise(const FunctionDecl& function, const UnitIndex& unit) {
  Kernel kernel = with_parameters(function);
  unit.live_code().walk(&function, [&](const Stmt& stmt, const FunctionDecl& within) {
    if (kernel.functions.empty() || kernel.functions.back() != &within) kernel.functions.insert(&within);
    return note(stmt, unit.parsed(), kernel), true;
  });
  return kernel;
}

Kernels::Kernels(const UnitIndex& unit) {
  llvm::DenseMap<const FunctionDecl*, Kernel> parts;
  for (const frontend::Function& function : unit.parsed().functions) {
    if (!function.kernel || function.decl->isDependentContext()) continue;
    Kernel& kernel = all.emplace_back(with_parameters(*function.decl));
    kernel.functions.insert(function.decl);
    for (size_t next = 0; next < kernel.functions.size(); ++next) {
      Kernel& part = parts[kernel.functions[next]];
      if (!part.decl) part = own_code_of(*kernel.functions[next], unit.parsed());
      kernel.functions.insert_range(part.functions);
      kernel.shared.insert_range(part.shared);
      kernel.synchronises |= part.synchronises;
      kernel.has_legacy_warp_operation |= part.has_legacy_warp_operation;
      kernel.dimensions = std::max(kernel.dimensions, part.dimensions);
    }
  }
}

}  // namespace kernfit::analysis
