#include "rules/torch/host_functions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/MapVector.h>

#include "base/error.h"
#include "rules/torch/function_code.h"

namespace kernfit::rules::torch {
namespace {

using clang::CallExpr;
using clang::FunctionDecl;
using llvm::dyn_cast;
using llvm::StringRef;

bool takes_tensors(const FunctionDecl& function) {
  return llvm::any_of(function.parameters(), [](const clang::ParmVarDecl* parameter) {
    const clang::QualType type = parameter->getType().getNonReferenceType();
    if (!type->isRecordType()) return false;
    const std::string name = type.getCanonicalType().getAsString();
    return is_tensor(type) || StringRef(name).contains("at::Tensor>");
  });
}

// Overloads with as many parameters share a key. What no other file can name has its place in the key.
std::string key_of(const FunctionDecl& function, const frontend::Parsed& parsed) {
  const report::Location where = parsed.locate(function.getFirstDecl()->getLocation());
  if (clang::isLambdaCallOperator(&function))
    return formatted("{0}:{1}:{2}", where.file, where.line, where.column);
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern(/*ForDefinition=*/false);
  const FunctionDecl& named = pattern ? *pattern : function;
  return formatted("{0} {1}/{2}", named.isExternallyVisible() ? "" : where.file,
                   named.getQualifiedNameAsString(), named.getNumParams());
}

// The function whose summary a function is part of. A lambda that takes tensors has its own.
const FunctionDecl* owner_of(const FunctionDecl* function) {
  while (clang::isLambdaCallOperator(function) && !takes_tensors(*function)) {
    const auto* outer = llvm::dyn_cast_or_null<FunctionDecl>(function->getParentFunctionOrMethod());
    if (!outer) break;
    function = outer;
  }
  return function;
}

bool sets_device(const FunctionCode& code) {
  return llvm::any_of(code.constructions,
                      [](const clang::CXXConstructExpr* construction) {
                        const std::string name =
                            construction->getConstructor()->getParent()->getNameAsString();
                        return StringRef(name).contains("Guard") &&
                               (StringRef(name).contains_insensitive("cuda") ||
                                StringRef(name).contains("Device") || StringRef(name).contains("Stream"));
                      }) ||
         llvm::any_of(code.calls, [](const CallExpr* call) {
           const StringRef name = callee_name(*call);
           return name.ends_with("SetDevice") ||
                  llvm::is_contained({"set_device", "current_device", "cuCtxSetCurrent", "ExchangeDevice"},
                                     name);
         });
}

bool has_errors(const FunctionCode& code) {
  const frontend::Parsed& parsed = code.parsed();
  return llvm::any_of(llvm::concat<const frontend::Problem>(parsed.problems, parsed.unmodelled),
                      [&](const frontend::Problem& problem) {
                        return problem.at.isValid() &&
                               !code.is_before(problem.at, code.function.getBeginLoc()) &&
                               !code.is_before(code.function.getEndLoc(), problem.at);
                      });
}

// The guard takes its device from a tensor whose data the GPU is given, or failing that from the first.
std::optional<report::Fix> guard_fix(const FunctionCode& code, const HostFunction& summary,
                                     const clang::ParmVarDecl* tensor) {
  const std::string name = tensor                    ? tensor->getNameAsString()
                           : summary.tensors.empty() ? ""
                                                     : summary.tensors[0].name;
  // A stream that the caller chose belongs to the device that was current then, so the guard has to go there.
  const auto takes_stream = [](const clang::ParmVarDecl* parameter) {
    return is_stream(parameter->getType().getNonReferenceType());
  };
  if (name.empty() || llvm::any_of(code.function.parameters(), takes_stream)) return std::nullopt;
  const std::string statement =
      formatted("const at::OptionalDeviceGuard {0}(at::device_of({1}));",
                code.context.index.body(code.function).fresh_name("device_guard"), name);
  report::Fix fix{tensor ? report::Safety::safe : report::Safety::likely, "", statement};
  if (!tensor) fix.assumption = formatted("`{0}` is on the GPU that is to do the work", name);
  return code.make_fix(std::move(fix), code.insert_at_start(statement), "ATen/DeviceGuard.h",
                       {"ATen/ATen.h", "torch/extension.h", "torch/torch.h", "torch/types.h", "torch/all.h",
                        "torch/script.h"});
}

HostFunction summarise(const FunctionCode& code) {
  const frontend::Parsed& parsed = code.parsed();
  HostFunction summary{
      .key = key_of(code.function, parsed),
      .name = clang::isLambdaCallOperator(&code.function) ? "the lambda" : code.function.getNameAsString(),
      .where = parsed.locate(code.function.getLocation()),
      .parameters = code.function.getNumParams(),
      .takes_tensors = takes_tensors(code.function),
      .has_errors = has_errors(code),
      .sets_device = sets_device(code),
      .default_stream = default_stream_uses(code)};
  if (!code.launches.empty())
    summary.launch = parsed.locate(code.launches[0].call->getCallee()->getSourceRange());

  // The dispatch macros repeat each call, once for each type.
  std::map<std::pair<report::Location, std::string>, HostCall> calls;
  llvm::DenseMap<const clang::Stmt*, HostCall*> by_expression;
  const auto add_call = [&](const clang::Expr& call, const FunctionDecl* callee) {
    if (!callee || !parsed.in_project(callee->getLocation()) || owner_of(callee) != callee) return;
    const HostCall made{key_of(*callee, parsed), parsed.locate(call.getBeginLoc())};
    const auto [entry, is_new] = calls.try_emplace({made.where, made.callee}, made);
    if (is_new) entry->second.follows_synchronise = synchronises_before(code, call.getBeginLoc());
    if (!llvm::isa<clang::CXXOperatorCallExpr>(call)) by_expression[&call] = &entry->second;
  };
  for (const CallExpr* call : code.calls) add_call(*call, call->getDirectCallee());
  for (const clang::CXXConstructExpr* construction : code.constructions)
    add_call(*construction, construction->getConstructor());

  const clang::ParmVarDecl* on_device = follow_tensors(code, summary, by_expression);
  for (auto& [place, call] : calls) summary.calls.push_back(std::move(call));
  if (!summary.sets_device && (summary.launch.line != 0 || !summary.calls.empty()))
    summary.guard_fix = guard_fix(code, summary, on_device);
  return summary;
}

// The first string in `m.def(...)` names the operator, and the first function does its work.
void add_binding(const CallExpr& call, const frontend::Parsed& parsed, std::vector<Binding>& bindings) {
  if (!llvm::is_contained({"def", "def_static", "impl", "op"}, callee_name(call)) ||
      !llvm::isa<clang::CXXMemberCallExpr>(call) || parsed.in_project(call.getDirectCallee()->getLocation()))
    return;
  std::optional<StringRef> schema;
  const FunctionDecl* function = nullptr;
  for (const clang::Expr* argument : call.arguments())
    analysis::walk(argument, [&](const clang::Stmt& part) {
      if (const auto* literal = dyn_cast<clang::StringLiteral>(&part);
          literal && literal->isOrdinary() && !schema)
        schema = literal->getString();
      const auto* use = dyn_cast<clang::DeclRefExpr>(&part);
      const auto* lambda = dyn_cast<clang::LambdaExpr>(&part);
      const FunctionDecl* named = lambda ? lambda->getCallOperator()
                                  : use  ? dyn_cast<FunctionDecl>(use->getDecl())
                                         : nullptr;
      if (named && !function && parsed.in_project(named->getLocation())) function = named;
      return !lambda;
    });
  if (!schema || !function) return;
  const StringRef name = schema->take_until([](char c) { return c == '(' || c == '.'; });
  bindings.push_back(
      {name.substr(name.rfind(':') + 1).str(), key_of(*function, parsed), parsed.locate(call.getExprLoc())});
}

}  // namespace

std::optional<HostFunctions> summarise_host_functions(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  if (!parsed.preprocessor.isMacroDefined("C10_HOST_DEVICE") &&
      !parsed.preprocessor.isMacroDefined("TORCH_API_INCLUDE_EXTENSION_H"))
    return std::nullopt;
  llvm::MapVector<const FunctionDecl*, std::vector<const FunctionDecl*>> parts;
  for (const frontend::Function& function : parsed.functions)
    if (!function.device && !function.decl->isDependentContext())
      parts[owner_of(function.decl)].push_back(function.decl);

  HostFunctions result;
  llvm::DenseSet<clang::SourceLocation> seen;
  for (const auto& [owner, functions] : parts) {
    if (functions.front() != owner || !seen.insert(owner->getLocation()).second) continue;
    const FunctionCode code(context, functions);
    result.functions.push_back(summarise(code));
    for (const CallExpr* call : code.calls) add_binding(*call, parsed, result.bindings);
  }
  // `static auto registry = torch::RegisterOperators().op("name", &function);`
  for (const clang::Decl* decl : parsed.declarations)
    if (const auto* variable = dyn_cast<clang::VarDecl>(decl))
      analysis::walk(variable->getInit(), [&](const clang::Stmt& part) {
        if (const auto* call = dyn_cast<CallExpr>(&part)) add_binding(*call, parsed, result.bindings);
        return true;
      });
  return result;
}

}  // namespace kernfit::rules::torch
