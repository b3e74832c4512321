#include "analysis/control_flow.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Builtins.h>
#include <llvm/ADT/SetVector.h>

namespace kernfit::analysis {
namespace {

using namespace clang;
using Blocks = llvm::SmallVector<const CFGBlock*, 2>;

// The last successor is the default, or what follows the switch.
const CFGBlock* chosen_case(const CFGBlock& block, int64_t value, IntegerEvaluator& integers) {
  for (const CFGBlock* next : llvm::drop_end(block.succs())) {
    const auto* label = dyn_cast_or_null<CaseStmt>(next ? next->getLabel() : nullptr);
    if (label && integers.value_of(label->getLHS()) <= value &&
        value <= integers.value_of(label->getRHS() ? label->getRHS() : label->getLHS()))
      return next;
  }
  const CFGBlock::AdjacentBlock& otherwise = *block.succ_rbegin();
  return otherwise.isReachable() ? otherwise.getReachableBlock() : otherwise.getPossiblyUnreachableBlock();
}

bool ends_in_unreachable(const CFGBlock& block) {
  const auto last = block.hasNoReturnElement() ? block.back().getAs<CFGStmt>() : std::nullopt;
  const auto* call = last ? dyn_cast<CallExpr>(last->getStmt()) : nullptr;
  return call && call->getBuiltinCallee() == Builtin::BI__builtin_unreachable;
}

Blocks taken_successors(const CFGBlock& block, IntegerEvaluator& integers) {
  const Stmt* terminator = block.getTerminatorStmt();
  if (const auto* choice = dyn_cast_or_null<SwitchStmt>(terminator)) {
    if (const auto value = integers.value_of(choice->getCond()))
      return {chosen_case(block, *value, integers)};
  } else if (block.succ_size() == 2 &&
             isa_and_nonnull<IfStmt, ForStmt, WhileStmt, DoStmt, AbstractConditionalOperator, BinaryOperator>(
                 terminator)) {
    const auto* loop = dyn_cast<ForStmt>(terminator);
    const auto value =
        loop && integers.first_test(*loop) == 0 ? 0 : integers.value_of(block.getLastCondition());
    if (value) return {block.succ_begin()[*value ? 0 : 1]};
  }
  Blocks all;
  if (ends_in_unreachable(block)) return all;
  // nvcc keeps what follows __trap() or a failed assertion.
  for (const CFGBlock::AdjacentBlock& next : block.succs())
    all.append({next.getReachableBlock(), next.getPossiblyUnreachableBlock()});
  return all;
}

}  // namespace

ControlFlow::ControlFlow(const FunctionDecl& function) {
  CFG::BuildOptions options;
  options.PruneTriviallyFalseEdges = false;
  options.AddInitializers = true;
  options.setAllAlwaysAdd();
  graph_ = CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options);
  if (graph_) written_.insert_range(graph_->synthetic_stmts());
}

std::vector<const Stmt*> ControlFlow::elements_of(const CFGBlock& block) const {
  std::vector<const Stmt*> elements;
  for (const CFGElement& element : block)
    if (const auto stmt = element.getAs<CFGStmt>())
      elements.push_back(written_.lookup_or(stmt->getStmt(), stmt->getStmt()));
  return elements;
}

ControlFlow::Place ControlFlow::place_of(const Stmt& stmt) const {
  if (graph_ && places_.empty())
    for (const CFGBlock* block : *graph_)
      for (const auto& [index, element] : llvm::enumerate(elements_of(*block)))
        places_[element] = {block, index};
  return places_.lookup(&stmt);
}

Statements ControlFlow::unreachable(IntegerEvaluator& integers) const {
  Statements dead;
  if (!graph_) return dead;
  llvm::SetVector<const CFGBlock*> reached;
  reached.insert(&graph_->getEntry());
  reached.insert_range(graph_->try_blocks());
  for (size_t next = 0; next < reached.size(); ++next)
    for (const CFGBlock* successor : taken_successors(*reached[next], integers))
      if (successor) reached.insert(successor);
  for (const CFGBlock* block : *graph_)
    if (!reached.contains(block)) dead.insert_range(elements_of(*block));
  return dead;
}

Statements ControlFlow::leading_to(const Statements& targets) const {
  Statements before;
  llvm::SetVector<const CFGBlock*> holding, earlier;
  for (const Stmt* target : targets)
    if (const CFGBlock* block = block_of(*target)) holding.insert(block);
  const auto add_predecessors = [&](const CFGBlock& block) {
    for (const CFGBlock* predecessor : block.preds())
      if (predecessor) earlier.insert(predecessor);
  };
  for (const CFGBlock* block : holding) {
    std::vector<const Stmt*> elements = elements_of(*block);
    while (!targets.contains(elements.back())) elements.pop_back();
    before.insert_range(llvm::drop_end(elements));
    add_predecessors(*block);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
  for (size_t next = 0; next < earlier.size(); ++next) {
    before.insert_range(elements_of(*earlier[next]));
    add_predecessors(*earlier[next]);
  }
  return before;
}

bool ControlFlow::may_precede(const Stmt& first, const Stmt& second) const {
  const Place from = place_of(first), to = place_of(second);
  if (!from.block || !to.block) return false;
  if (from.block == to.block && from.index < to.index) return true;
  llvm::SetVector<const CFGBlock*> earlier;
  earlier.insert(to.block);
  for (size_t next = 0; next < earlier.size(); ++next)
    for (const CFGBlock* predecessor : earlier[next]->preds()) {
      if (predecessor == from.block) return true;
      if (predecessor) earlier.insert(predecessor);
    }
  return false;
}

}  // namespace kernfit::analysis
