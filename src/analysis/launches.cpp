#include "analysis/launches.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/control_flow.h"

namespace kernfit::analysis {
namespace {

using namespace clang;

constexpr size_t kMostCallers = 5;  // in one chain
constexpr int kMostContexts = 16;

// The launch functions of the runtime, and the opt-in, which has no block.
std::optional<Launch> as_api_call(const CallExpr& call, const frontend::Parsed& parsed) {
  const llvm::StringRef name = library_callee(call, parsed);
  if (!name.starts_with("cuda")) return std::nullopt;
  if (name.starts_with("cudaLaunchKernelEx") && call.getNumArgs() >= 2)
    return Launch{.call = &call,
                  .kernel_expr = call.getArg(1),
                  .grid_expr = call.getArg(0),
                  .block_expr = call.getArg(0),
                  .shared_expr = call.getArg(0)};
  if ((name.starts_with("cudaLaunchKernel") || name.starts_with("cudaLaunchCooperativeKernel")) &&
      call.getNumArgs() == 6)
    return Launch{.call = &call,
                  .kernel_expr = call.getArg(0),
                  .grid_expr = call.getArg(1),
                  .block_expr = call.getArg(2),
                  .shared_expr = call.getArg(4)};
  if (name != "cudaFuncSetAttribute" || call.getNumArgs() != 3) return std::nullopt;
  const auto* attribute = dyn_cast<DeclRefExpr>(call.getArg(1)->IgnoreParenCasts());
  if (attribute && isa<EnumConstantDecl>(attribute->getDecl()) &&
      !attribute->getDecl()->getName().contains("MaxDynamicShared"))
    return std::nullopt;
  return Launch{.call = &call, .kernel_expr = call.getArg(0), .shared_expr = call.getArg(2)};
}

Launch evaluated(Launch launch, const UnitIndex& unit) {
  const PathEvaluators evaluators(launch.path, unit);
  IntegerEvaluator& integers = evaluators[0];
  const bool has_config = launch.block_expr && launch.block_expr == launch.shared_expr;
  for (const auto [axis, name] : llvm::enumerate(std::array<llvm::StringRef, 3>{"x", "y", "z"})) {
    launch.grid[axis] = integers.value_of(
        launch.grid_expr, llvm::ArrayRef<llvm::StringRef>({"gridDim", name}).drop_front(!has_config));
    launch.block[axis] = integers.value_of(
        launch.block_expr, llvm::ArrayRef<llvm::StringRef>({"blockDim", name}).drop_front(!has_config));
  }
  launch.shared_bytes = !launch.shared_expr ? 0
                        : has_config        ? integers.value_of(launch.shared_expr, {"dynamicSmemBytes"})
                                            : integers.value_of(launch.shared_expr);
  launch.kernel = integers.function_of(launch.kernel_expr);
  if (launch.kernel && launch.kernel->getDefinition()) launch.kernel = launch.kernel->getDefinition();
  if (launch.kernel && launch.kernel_expr == launch.call->getCallee())
    for (const auto& [parameter, argument] : llvm::zip(launch.kernel->parameters(), launch.call->arguments()))
      if (const auto value = parameter->getType()->isIntegralOrEnumerationType() ? integers.value_of(argument)
                                                                                 : std::nullopt)
        launch.arguments[parameter] = *value;
  return launch;
}

bool is_settled(const Launch& launch) {
  const auto is_known = [](const std::optional<int64_t>& size) { return size.has_value(); };
  return launch.kernel && launch.shared_bytes &&
         (!launch.block_expr || (llvm::all_of(launch.block, is_known) && launch.grid[1] && launch.grid[2]));
}

}  // namespace

Launches::Launches(const UnitIndex& unit) : unit_(unit) {
  std::vector<Launch> found;
  for (const frontend::Function& function : unit.parsed().functions)
    if (function.host && !function.decl->isDependentContext() && function.decl->getBody())
      read(*function.decl, found);
  for (const Launch& launch : found) {
    std::vector<Site> path = launch.path;
    int contexts = 0;
    add_in_each_context(launch, path, contexts);
  }
  for (const Launch& launch : launches_)
    if (launch.kernel) by_kernel_[launch.kernel->getCanonicalDecl()].push_back(&launch);
}

void Launches::read(const FunctionDecl& function, std::vector<Launch>& found) {
  const size_t first = found.size();
  for (const frontend::Launch& launch : frontend::launches_in(function.getBody()))
    found.push_back({.call = launch.call,
                     .kernel_expr = launch.call->getCallee(),
                     .grid_expr = launch.grid,
                     .block_expr = launch.block,
                     .shared_expr = launch.shared_bytes});
  Statements skipped;
  const auto visit = [&](const Stmt& stmt) {
    if (isa<CompoundStmt>(stmt) && skipped.contains(&stmt)) return false;
    if (const auto* lambda = dyn_cast<LambdaExpr>(&stmt)) {
      skipped.insert(lambda->getBody());
      callers_[lambda->getLambdaClass()].push_back({&function, lambda});
    }
    const auto* call = dyn_cast<CallExpr>(&stmt);
    const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
    if (!callee) return true;
    if (const auto launch = as_api_call(*call, unit_.parsed())) return found.push_back(*launch), true;
    if (callee->hasBody()) callers_[callee->getCanonicalDecl()].push_back({&function, call});
    for (const Expr* argument : call->arguments())
      if (argument->getType()->isFunctionPointerType() || argument->getType()->isFunctionType() ||
          argument->getType()->isVoidPointerType())
        if (const FunctionDecl* named = IntegerEvaluator(unit_, function).function_of(argument);
            named && !library_callee(*call, unit_.parsed()).starts_with("cuda"))
          handed_on_.insert(named->getCanonicalDecl());
    return true;
  };
  for (const Stmt* code : code_of(function)) walk(code, visit);
  for (Launch& launch : llvm::drop_begin(found, first)) launch.path = {{&function, launch.call}};
}

void Launches::add_in_each_context(const Launch& launch, std::vector<Site>& path, int& contexts) {
  Launch here = launch;
  here.path = path;
  here = evaluated(std::move(here), unit_);
  const llvm::ArrayRef<Site> callers = callers_of(*path.back().function);
  const bool is_lambda = !callers.empty() && isa<LambdaExpr>(callers.front().stmt);
  const bool needs_callers = !is_settled(here) && path.back().function->getNumParams() > 0 &&
                             path.size() < kMostCallers && contexts + std::ssize(callers) <= kMostContexts;
  if (callers.empty() || !(is_lambda || needs_callers))
    return (launch.block_expr ? launches_ : opt_ins_).push_back(std::move(here));
  contexts += static_cast<int>(callers.size()) - 1;
  for (const Site& caller : callers) {
    path.push_back(caller);
    add_in_each_context(launch, path, contexts);
    path.pop_back();
  }
}

llvm::ArrayRef<const Launch*> Launches::of(const FunctionDecl& kernel) const {
  const auto found = by_kernel_.find(kernel.getCanonicalDecl());
  return found == by_kernel_.end() ? llvm::ArrayRef<const Launch*>() : llvm::ArrayRef(found->second);
}

llvm::ArrayRef<Site> Launches::callers_of(const FunctionDecl& function) const {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  const auto found =
      callers_.find(method && method->getParent()->isLambda() ? static_cast<const Decl*>(method->getParent())
                                                              : function.getCanonicalDecl());
  return found == callers_.end() ? llvm::ArrayRef<Site>() : llvm::ArrayRef(found->second);
}

PathEvaluators::PathEvaluators(llvm::ArrayRef<Site> path, const UnitIndex& unit) : by_site_(path.size()) {
  for (size_t index = path.size(); index-- > 0;) {
    IntegerEvaluator* caller = index + 1 < path.size() ? by_site_[index + 1] : nullptr;
    const auto* call = caller ? dyn_cast<CallExpr>(path[index + 1].stmt) : nullptr;
    by_site_[index] =
        caller && !call
            ? caller
            : &storage_.emplace_back(IntegerEvaluator::for_host(unit, *path[index].function, call, caller));
  }
}

std::optional<LaunchBounds> launch_bounds_of(const FunctionDecl& kernel) {
  for (const auto* mark : kernel.getMostRecentDecl()->specific_attrs<AnnotateAttr>()) {
    if (mark->getAnnotation() != "launch_bounds") continue;
    llvm::SmallVector<int64_t, 3> numbers;
    for (const Expr* argument : mark->args())
      if (Expr::EvalResult result;
          !argument->isValueDependent() && argument->EvaluateAsInt(result, kernel.getASTContext()))
        numbers.push_back(result.Val.getInt().getLimitedValue(INT32_MAX));
    if (!numbers.empty() && numbers.size() == mark->args_size() && numbers[0] > 0)
      return LaunchBounds{numbers[0], numbers.size() > 1 ? numbers[1] : 0, mark->getLocation()};
  }
  return std::nullopt;
}

std::optional<catalog::Dim3> required_block_of(const FunctionDecl& kernel) {
  const auto* required = kernel.getAttr<ReqdWorkGroupSizeAttr>();
  if (!required) return std::nullopt;
  const auto size = [&](const Expr* axis) {
    return axis->EvaluateKnownConstInt(kernel.getASTContext()).getExtValue();
  };
  return catalog::Dim3{size(required->getXDim()), size(required->getYDim()), size(required->getZDim())};
}

}  // namespace kernfit::analysis
