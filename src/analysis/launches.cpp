#include "analysis/launches.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/control_flow.h"
#include "frontend/passes/kernel_instances.h"

namespace kernfit::analysis {
namespace {

using namespace clang;

constexpr size_t kMostCallers = 5;  // in one chain
constexpr int kMostContexts = 16;
constexpr size_t kMostDecisions = 3;

using Operands = std::array<Operand, 3>;

Operands axes_of(const Expr* dim3) { return {{{dim3, {"x"}}, {dim3, {"y"}}, {dim3, {"z"}}}}; }
Operands axes_of(const Expr* config, llvm::StringRef dim3) {
  return {{{config, {dim3, "x"}}, {config, {dim3, "y"}}, {config, {dim3, "z"}}}};
}

// The launch functions of the runtime and the driver, and the opt-in, which has no block.
std::optional<Launch> as_api_call(const CallExpr& call, const frontend::Parsed& parsed) {
  llvm::StringRef name = library_callee(call, parsed);
  const bool is_runtime = name.consume_front("cuda");
  if (!is_runtime && !name.consume_front("cu")) return std::nullopt;
  const llvm::ArrayRef<const Expr*> given(call.getArgs(), call.getNumArgs());
  const auto launch = [&](const Expr* kernel, Operands grid, Operands block, Operand shared) {
    return Launch{.call = &call,
                  .kernel_expr = kernel,
                  .grid_operands = std::move(grid),
                  .block_operands = std::move(block),
                  .shared_operand = std::move(shared)};
  };
  if (name.starts_with("LaunchKernelEx") && given.size() >= 2) {
    const Expr* config = given[0];
    if (is_runtime)
      return launch(given[1], axes_of(config, "gridDim"), axes_of(config, "blockDim"),
                    {config, {"dynamicSmemBytes"}});
    return launch(given[1], {{{config, {"gridDimX"}}, {config, {"gridDimY"}}, {config, {"gridDimZ"}}}},
                  {{{config, {"blockDimX"}}, {config, {"blockDimY"}}, {config, {"blockDimZ"}}}},
                  {config, {"sharedMemBytes"}});
  }
  if (name.starts_with("LaunchKernel") || name.starts_with("LaunchCooperativeKernel")) {
    if (is_runtime && given.size() == 6)
      return launch(given[0], axes_of(given[1]), axes_of(given[2]), {given[4]});
    if (!is_runtime && given.size() >= 10)
      return launch(given[0], {{{given[1]}, {given[2]}, {given[3]}}}, {{{given[4]}, {given[5]}, {given[6]}}},
                    {given[7]});
  }
  if (name != "FuncSetAttribute" || given.size() != 3) return std::nullopt;
  const auto* attribute = dyn_cast<DeclRefExpr>(given[1]->IgnoreParenCasts());
  if (attribute && isa<EnumConstantDecl>(attribute->getDecl()) &&
      !attribute->getDecl()->getName().contains_insensitive("Dynamic"))
    return std::nullopt;
  return launch(given[0], {}, {}, {given[2]});
}

void evaluate_sizes(Launch& launch, IntegerEvaluator& integers) {
  for (size_t axis = 0; axis < launch.grid.size(); ++axis) {
    launch.grid[axis] = launch.grid_operands[axis].value(integers);
    launch.block[axis] = launch.block_operands[axis].value(integers);
  }
  launch.shared_bytes = launch.shared_operand.expr ? launch.shared_operand.value(integers) : 0;
}

std::array<std::optional<int64_t>, 7> sizes_of(const Launch& launch) {
  return {launch.grid[0],  launch.grid[1],  launch.grid[2],     launch.block[0],
          launch.block[1], launch.block[2], launch.shared_bytes};
}

Launch evaluated(Launch launch, const UnitIndex& unit) {
  const PathEvaluators evaluators(launch.path, unit);
  IntegerEvaluator& integers = evaluators[0];
  evaluate_sizes(launch, integers);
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
         (launch.is_opt_in() || (llvm::all_of(launch.block, is_known) && launch.grid[1] && launch.grid[2]));
}

// Whether the opt-in stands after the launch in the same function, with no way back.
bool comes_too_late(const Launch& opt_in, const Launch& launch, const UnitIndex& unit) {
  const FunctionDecl& function = *launch.path.front().function;
  if (opt_in.path.front().function != &function) return false;
  const ControlFlow& flow = unit.control_flow(function);
  return flow.block_of(*launch.call) && !flow.may_precede(*opt_in.call, *launch.call);
}

// A local CUfunction that is only looked up and launched.
bool is_private_handle(const Launch& launch, const UnitIndex& unit) {
  const Body& body = unit.body(*launch.path.front().function);
  const VarDecl* handle = variable_of(*launch.kernel_expr);
  if (!handle || isa<ParmVarDecl>(handle) || !body.owns(*handle)) return false;
  const Uses& uses = body.uses(*handle);
  return uses.escapes && uses.assignments.empty() && llvm::all_of(uses.reads, [&](const Stmt* user) {
           while (user && !isa<CallExpr>(user)) user = body.parent(*user);
           const llvm::StringRef name = user ? library_callee(*cast<CallExpr>(user), unit.parsed()) : "";
           return name == "cuModuleGetFunction" || name.starts_with("cuLaunch");
         });
}

}  // namespace

llvm::SmallVector<const Expr*, 3> Launch::size_expressions() const {
  llvm::SmallVector<const Expr*, 3> all;
  for (const Operand& size :
       llvm::concat<const Operand>(grid_operands, block_operands, llvm::ArrayRef(shared_operand)))
    if (size.expr && !llvm::is_contained(all, size.expr)) all.push_back(size.expr);
  return all;
}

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
  for (const Launch& launch : launches_) {
    if (launch.kernel) by_kernel_[launch.kernel->getCanonicalDecl()].push_back(&launch);
    if (!is_settled(launch)) add_cases(launch);
  }
}

// Two conditions may be tied to each other in ways that cannot be seen, so each case decides only one.
void Launches::add_cases(const Launch& launch) {
  llvm::SmallSetVector<const Expr*, kMostDecisions> open;
  PathEvaluators evaluators(launch.path, unit_);
  for (size_t site = 0; site < launch.path.size(); ++site)
    evaluators[site].decide = [&](const Expr& condition) {
      if (open.size() < kMostDecisions) open.insert(&condition);
      return std::nullopt;
    };
  Launch trial = launch;
  evaluate_sizes(trial, evaluators[0]);
  for (const Expr* condition : open)
    for (const bool side : {true, false}) {
      evaluators.take(trial.decision = {condition, side});
      evaluate_sizes(trial, evaluators[0]);
      if (sizes_of(trial) != sizes_of(launch)) cases_.push_back(trial);
    }
}

void Launches::read(const FunctionDecl& function, std::vector<Launch>& found) {
  const size_t first = found.size();
  for (const frontend::Launch& launch : frontend::launches_in(function.getBody()))
    found.push_back({.call = launch.call,
                     .kernel_expr = launch.call->getCallee(),
                     .grid_operands = axes_of(launch.grid),
                     .block_operands = axes_of(launch.block),
                     .shared_operand = {launch.shared_bytes}});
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
    return (launch.is_opt_in() ? opt_ins_ : launches_).push_back(std::move(here));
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

void PathEvaluators::take(const Decision& decision) {
  for (IntegerEvaluator& integers : storage_)
    integers.decide = [decision](const Expr& condition) {
      return &condition == decision.condition ? std::optional(decision.side) : std::nullopt;
    };
}

CallChain chain_of(llvm::ArrayRef<Site> path) {
  CallChain chain{path.front().function};
  for (const Site& caller : path.drop_front()) chain.insert(chain.end(), {caller.stmt, caller.function});
  return chain;
}

bool has_sizes_of(const Launch& launch, IntegerEvaluator& integers) {
  Launch other = launch;
  evaluate_sizes(other, integers);
  return std::ranges::equal(sizes_of(launch), sizes_of(other),
                            [](const auto& known, const auto& size) { return !known || known == size; });
}

std::optional<int64_t> allowance_of(const Launch& launch, const UnitIndex& unit) {
  const Launches& launches = unit.get<Launches>();
  const SourceManager& sources = unit.parsed().ast.getSourceManager();
  const auto file_of = [&](const Decl& decl) {
    return sources.getFileID(sources.getExpansionLoc(decl.getLocation()));
  };
  if (!launch.kernel)
    return is_private_handle(launch, unit) && launches.opt_ins().empty() ? std::optional<int64_t>(0)
                                                                         : std::nullopt;
  // Another file that sees the kernel's declaration may opt in.
  const bool is_defined_here = launch.kernel->hasBody() || frontend::is_repeated_instance(*launch.kernel);
  if (!is_defined_here || launches.is_handed_on(*launch.kernel) ||
      file_of(*launch.kernel->getFirstDecl()) != file_of(*launch.kernel))
    return std::nullopt;
  int64_t allowed = 0;
  for (const Launch& opt_in : launches.opt_ins()) {
    if ((opt_in.kernel && opt_in.kernel != launch.kernel) || comes_too_late(opt_in, launch, unit)) continue;
    if (!opt_in.kernel || !opt_in.shared_bytes) return std::nullopt;
    allowed = std::max(allowed, *opt_in.shared_bytes);
  }
  // One that this parse has no tree for: under an #if, or lost to an error.
  const llvm::StringRef text = sources.getBufferData(file_of(*launch.path.front().function));
  const bool hides_one = (launches.opt_ins().empty() || !unit.parsed().problems.empty()) &&
                         (text.contains("MaxDynamicShared") || text.contains("MAX_DYNAMIC_SHARED"));
  return hides_one ? std::nullopt : std::optional(allowed);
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
