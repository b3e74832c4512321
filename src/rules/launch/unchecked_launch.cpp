// A launch returns nothing. If it fails, the program reads whatever the output buffer held before, unless it
// asks CUDA for the error. The rule reports a launch only when it can see the whole way from `main` to the
// launch and back, and nothing that can run after the launch asks. Whatever this file does not show, such as
// a function defined elsewhere, is taken to ask.
//
// Three passes over the call graph, each linear: which functions check (up from callee to caller), which are
// reached from `main`, and which return to a check (both down from caller to callee).

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/Regex.h>

#include <map>

#include "analysis/launches.h"
#include "base/error.h"
#include "base/file_kinds.h"
#include "base/file_store.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/host_calls.h"

namespace kernfit::rules {
namespace {

using clang::FunctionDecl;
using Graph = llvm::MapVector<const FunctionDecl*, HostCalls>;
using Functions = llvm::SetVector<const FunctionDecl*>;

// Makes a call to a function that checks count as a check.
void lift_checks_to_callers(Graph& graph) {
  llvm::DenseMap<const FunctionDecl*, std::vector<std::pair<const FunctionDecl*, const clang::Stmt*>>>
      callers;
  Functions checking;
  for (const auto& [function, body] : graph) {
    if (!body.checks.empty() || body.hidden_check.isValid()) checking.insert(function);
    for (const HostCalls::Call& call : body.calls) callers[call.callee].emplace_back(function, call.place);
  }
  for (size_t next = 0; next < checking.size(); ++next) {
    for (const auto& [caller, place] : callers[checking[next]]) {
      graph[caller].checks.insert(place);
      checking.insert(caller);
    }
  }
}

Functions with_callees(Functions functions, const Graph& graph) {
  for (size_t next = 0; next < functions.size(); ++next)
    if (const auto* found = graph.find(functions[next]); found != graph.end())
      for (const HostCalls::Call& call : found->second.calls) functions.insert(call.callee);
  return functions;
}

// The places of launches and calls that a check in their own function may follow.
analysis::Statements checked_places(const Graph& graph, const analysis::UnitIndex& unit) {
  const clang::SourceManager& sources = unit.parsed().ast.getSourceManager();
  analysis::Statements checked;
  for (const auto& [function, body] : graph) {
    analysis::Statements checks = body.checks;
    const bool checks_on_return = checks.erase(nullptr);
    const auto add = [&](const clang::Stmt* place) {
      if (place && (checks_on_return || sources.getExpansionLoc(place->getBeginLoc()) < body.hidden_check))
        checked.insert(place), checks.insert(place);
    };
    for (const HostCalls::Launch& launch : body.launches) add(launch.place);
    for (const HostCalls::Call& call : body.calls) add(call.place);
    checked.insert_range(unit.control_flow(*function).leading_to(checks));
  }
  return checked;
}

Functions returning_to_a_check(const Graph& graph, const analysis::Statements& checked) {
  Functions functions;
  for (const auto& [function, body] : graph)
    for (const HostCalls::Call& call : body.calls)
      if (call.place ? checked.contains(call.place) : body.checks.contains(nullptr))
        functions.insert(call.callee);
  return with_callees(std::move(functions), graph);
}

report::Finding finding_for(const clang::CallExpr& launch, const report::Location& where) {
  const FunctionDecl& callee = *launch.getDirectCallee();
  const bool is_kernel = frontend::is_kernel(callee);
  return {
      .rule = report::Rule::unchecked_launch,
      .message = formatted("nothing can notice if this {0} {1} fails", is_kernel ? "launch of" : "call of",
                           callee.getNameAsString()),
      .where = where,
      .notes = {
          {"a kernel with no code for the card never runs, and its output keeps whatever was there before"},
          {is_kernel ? "test cudaGetLastError() after the launch: a later synchronise or copy can still "
                       "return success"
                     : "test the status that the call returns"}}};
}

Findings check(const Context& context) {
  Functions mains;
  for (const frontend::Function& function : context.parsed.functions)
    if (function.decl->isMain()) mains.insert(function.decl);
  if (mains.empty()) return {};

  Graph graph = host_calls_of(context.index);
  lift_checks_to_callers(graph);
  const Functions reached = with_callees(std::move(mains), graph);
  const analysis::Statements checked = checked_places(graph, context.index);
  const Functions checked_later = returning_to_a_check(graph, checked);

  // A launch in a template or a macro is one place for several calls, and null if any of them is checked.
  std::map<report::Location, const clang::CallExpr*> launches;
  for (const auto& [function, body] : graph) {
    if (!reached.contains(function)) continue;
    for (const auto& [at, call] : body.launches) {
      const auto place =
          launches.emplace(context.parsed.locate(call->getCallee()->getSourceRange()), call).first;
      if (!at || checked.contains(at) || checked_later.contains(function)) place->second = nullptr;
    }
  }
  Findings findings;
  for (const auto& [where, call] : launches)
    if (call) findings.push_back(finding_for(*call, where));
  return findings;
}

// A library's callers are out of sight. There the rule speaks, once for each file, if no source file of the
// whole repository reads CUDA's error state.

std::optional<report::Finding> first_launch(const Context& context) {
  const auto launches = context.index.get<analysis::Launches>().all();
  const auto* first = llvm::find_if(launches, [](const analysis::Launch& launch) {
    return launch.kernel_expr == launch.call->getCallee() && launch.call->getDirectCallee();
  });
  if (first == launches.end() ||
      llvm::any_of(context.parsed.functions,
                   [](const frontend::Function& function) { return function.decl->isMain(); }))
    return std::nullopt;
  report::Finding finding =
      finding_for(*first->call, context.parsed.locate(first->call->getCallee()->getSourceRange()));
  if (context.unit.targets.system == catalog::BuildSystem::pytorch)
    finding.notes.back().text =
        "follow each launch with C10_CUDA_KERNEL_LAUNCH_CHECK(), or PyTorch blames a later operation";
  finding.notes.push_back({"no launch in this library is checked; this is the first of its file"});
  return finding;
}

bool may_check(llvm::StringRef code) {
  static const llvm::Regex checks(
      "LastError|LastCudaError|LAUNCH_CHECK|KERNEL_CHECK|CHECK_(LAUNCH|KERNEL|LAST)|[(=][ "
      "\t]*cu(da)?[A-Za-z]*(Synchronize|Memcpy)");
  return llvm::any_of(llvm::split(code, '\n'), [](llvm::StringRef line) {
    return llvm::any_of(std::array{"Last", "CHECK", "Synchronize", "Memcpy"},
                        [&](const char* word) { return line.contains(word); }) &&
           checks.match(line);
  });
}

Findings check_library(const Project& project, llvm::ArrayRef<Published<report::Finding>> all) {
  const auto has = [&](const std::string& file, llvm::function_ref<bool(llvm::StringRef)> test) {
    const auto text = llvm::expectedToOptional(project.store.read(file));
    return text && test(*text);
  };
  const auto builds_library = [](llvm::StringRef text) {
    return text.contains("add_library") || text.contains("-shared");
  };
  Findings findings;
  for (const auto& [unit, finding] : all)
    if (unit.targets.system == catalog::BuildSystem::pytorch ||
        (!unit.targets.where.file.empty() && has(unit.targets.where.file, builds_library)))
      findings.push_back(finding);
  const auto checks = [&](const std::string& file) { return base::is_c_like(file) && has(file, may_check); };
  if (findings.empty() || llvm::any_of(all, [&](const auto& each) { return checks(each.unit.file); }) ||
      llvm::any_of(project.all_files(), checks))
    return {};
  return findings;
}

}  // namespace

Checks unchecked_launch() {
  return across_files<report::Finding, first_launch, check_library>({.cuda = check});
}

}  // namespace kernfit::rules
