#include "analysis/live_code.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

namespace kernfit::analysis {
namespace {

using namespace clang;

constexpr size_t kMostInstances = 16;

// An asm that is not volatile goes if nothing reads what it writes.
bool is_discarded(const GCCAsmStmt& assembly, const UnitIndex& unit, const FunctionDecl& function) {
  return !assembly.isVolatile() && assembly.getNumOutputs() > 0 &&
         llvm::all_of(assembly.outputs(), [&](const Expr* output) {
           const VarDecl* variable = variable_of(*output);
           const Body& body = unit.body(function);
           return variable && body.owns(*variable) && body.uses(*variable).reads.size() == 1;
         });
}

// Parentheses and the wrappers of full expressions are not in the control-flow graph.
bool is_among(const Stmt& statement, const Statements& elements) {
  const auto* expr = dyn_cast<Expr>(&statement);
  if (const auto* full = dyn_cast_or_null<FullExpr>(expr)) expr = full->getSubExpr();
  return !elements.empty() && elements.contains(expr ? expr->IgnoreParens() : &statement);
}

const FunctionDecl* project_definition(const FunctionDecl* function, const frontend::Parsed& parsed) {
  const FunctionDecl* definition = nullptr;
  return function && function->getBody(definition) && parsed.in_project(definition->getLocation())
             ? definition
             : nullptr;
}

}  // namespace

const LiveCode::Contents& LiveCode::contents_of(const Instance& instance) {
  const auto [entry, is_new] = contents_.try_emplace(instance);
  Contents& contents = entry->second;
  if (!is_new) return contents;
  const FunctionDecl& function = *instance.first;
  IntegerEvaluator integers(unit_, function, instance.second, optimised_);
  contents.dead = unit_.control_flow(function).unreachable(integers);

  const auto add_callee = [&](const FunctionDecl* named, const CallExpr* call = nullptr) {
    if (const FunctionDecl* callee = project_definition(named, unit_.parsed()))
      contents.callees.emplace_back(callee, call ? integers.arguments_of(*call, *callee) : Constants());
  };
  Statements skipped;  // the names of callees, and the bodies of lambdas
  const auto visit = [&](const Stmt& statement) {
    const auto* assembly = dyn_cast<GCCAsmStmt>(&statement);
    if (is_among(statement, contents.dead) || isa<UnaryExprOrTypeTraitExpr, ConstantExpr>(statement) ||
        (isa<DeclRefExpr, CompoundStmt>(statement) && skipped.erase(&statement)) ||
        (assembly && optimised_ && is_discarded(*assembly, unit_, function)))
      return false;
    contents.live.push_back(&statement);
    if (const auto* call = dyn_cast<CallExpr>(&statement); call && call->getDirectCallee()) {
      add_callee(call->getDirectCallee(), call);
      skipped.insert(call->getCallee()->IgnoreParenImpCasts());
    } else if (const auto* name = dyn_cast<DeclRefExpr>(&statement)) {
      add_callee(dyn_cast<FunctionDecl>(name->getDecl()));
    } else if (const auto* construction = dyn_cast<CXXConstructExpr>(&statement)) {
      add_callee(construction->getConstructor());
      add_callee(construction->getConstructor()->getParent()->getDestructor());
    } else if (const auto* lambda = dyn_cast<LambdaExpr>(&statement)) {
      skipped.insert(lambda->getBody());
    }
    return true;
  };
  for (const Stmt* code : code_of(function)) analysis::walk(code, visit);
  return contents;
}

std::optional<LiveCode::Reached> LiveCode::reach(llvm::ArrayRef<const FunctionDecl*> roots, Visitor visit) {
  Reached reached;
  std::vector<Instance> waiting;
  for (const FunctionDecl* root : roots)
    if (const FunctionDecl* definition = project_definition(root, unit_.parsed()))
      waiting.emplace_back(definition, Constants());
  while (!waiting.empty()) {
    Instance instance = std::move(waiting.back());
    waiting.pop_back();
    std::vector<const Contents*>& seen = reached[instance.first];
    if (seen.size() >= kMostInstances) continue;
    const Contents& contents = contents_of(instance);
    if (llvm::is_contained(seen, &contents)) continue;
    seen.push_back(&contents);
    for (const Stmt* statement : contents.live)
      if (visit && !visit(*statement, *instance.first)) return std::nullopt;
    llvm::append_range(waiting, contents.callees);
  }
  return reached;
}

bool LiveCode::walk(llvm::ArrayRef<const FunctionDecl*> roots, Visitor visit) {
  return reach(roots, visit).has_value();
}

bool LiveCode::is_live(const Stmt& statement, const FunctionDecl& function) {
  const auto runs_in = [&](const Contents* contents) { return !is_among(statement, contents->dead); };
  if (unit_.is_entry_point(function)) return runs_in(&contents_of({&function, {}}));
  if (!whole_unit_) {
    std::vector<const FunctionDecl*> roots;
    for (const frontend::Function& root : unit_.parsed().functions)
      if (root.device && !root.decl->isDependentContext() && unit_.is_entry_point(*root.decl))
        roots.push_back(root.decl);
    whole_unit_ = reach(roots, nullptr);
  }
  const std::vector<const Contents*>& instances = (*whole_unit_)[&function];
  return instances.empty() || instances.size() == kMostInstances ? runs_in(&contents_of({&function, {}}))
                                                                 : llvm::any_of(instances, runs_in);
}

}  // namespace kernfit::analysis
