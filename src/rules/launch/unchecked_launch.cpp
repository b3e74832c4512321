// A launch returns nothing. If it fails, the program reads whatever the output buffer held before, unless it
// asks CUDA for the error. The rule reports a launch only when it can see the whole way from `main` to the
// launch and back, and nothing that can run after the launch asks. Whatever this file does not show, such as
// a function defined elsewhere, is taken to ask.
//
// Three passes over the call graph, each linear: which functions check (up from callee to caller), which are
// reached from `main`, and which return to a check (both down from caller to callee).

#include <clang/AST/Expr.h>
#include <llvm/ADT/SetVector.h>

#include <map>

#include "base/error.h"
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
  llvm::DenseMap<const FunctionDecl*, std::vector<std::pair<const FunctionDecl*, unsigned>>> callers;
  Functions checking;
  for (const auto& [function, body] : graph) {
    if (body.last_check) checking.insert(function);
    for (const HostCalls::Call& call : body.calls)
      callers[call.callee].emplace_back(function, call.step.number);
  }
  for (size_t next = 0; next < checking.size(); ++next) {
    for (const auto& [caller, step] : callers[checking[next]]) {
      graph[caller].last_check = std::max(graph[caller].last_check, step);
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

bool is_checked(Step step, const HostCalls& body) { return body.last_check >= step.first_after; }

Functions returning_to_a_check(const Graph& graph) {
  Functions functions;
  for (const auto& [function, body] : graph)
    for (const HostCalls::Call& call : body.calls)
      if (is_checked(call.step, body)) functions.insert(call.callee);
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

  Graph graph = host_calls_of(context.parsed);
  lift_checks_to_callers(graph);
  const Functions reached = with_callees(std::move(mains), graph);
  const Functions checked_later = returning_to_a_check(graph);

  // A launch in a template or a macro is one place for several calls, and null if any of them is checked.
  std::map<report::Location, const clang::CallExpr*> launches;
  for (const auto& [function, body] : graph) {
    if (!reached.contains(function)) continue;
    for (const auto& [step, call] : body.launches) {
      const auto place =
          launches.emplace(context.parsed.locate(call->getCallee()->getSourceRange()), call).first;
      if (is_checked(step, body) || checked_later.contains(function)) place->second = nullptr;
    }
  }
  Findings findings;
  for (const auto& [where, call] : launches)
    if (call) findings.push_back(finding_for(*call, where));
  return findings;
}

}  // namespace

Checks unchecked_launch() { return {.cuda = check}; }

}  // namespace kernfit::rules
