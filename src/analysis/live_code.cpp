#include "analysis/live_code.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/Builtins.h>

#include <set>

#include "analysis/known_integers.h"

namespace kernfit::analysis {
namespace {

using clang::Expr;
using clang::FunctionDecl;
using clang::Stmt;
using clang::VarDecl;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

constexpr size_t kMaxContexts = 16;

const VarDecl* variable_in(const Expr* expr) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(expr->IgnoreParens());
  return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

}  // namespace

// nvcc keeps what follows __trap() or a failed assertion.
bool is_jump(const Stmt& statement) {
  if (const auto* call = dyn_cast<clang::CallExpr>(&statement))
    return call->getBuiltinCallee() == clang::Builtin::BI__builtin_unreachable;
  return llvm::isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(statement);
}

bool has_loop_exit(const Stmt* body) {
  return contains(body,
                  [](const Stmt& part) { return llvm::isa<clang::BreakStmt, clang::ContinueStmt>(part); });
}

class LiveCode::Walk {
 public:
  Walk(LiveCode& code, Visitor visit) : code_(code), visit_(visit) {}

  void enqueue(const FunctionDecl* function, const clang::CallExpr* call = nullptr) {
    const FunctionDecl* definition = nullptr;
    if (!function || !function->hasBody(definition) || !definition->getBody() ||
        !code_.parsed_.in_project(definition->getLocation()))
      return;
    Constants constants;
    // The first argument of a member operator is the object.
    const size_t skipped =
        llvm::isa_and_nonnull<clang::CXXOperatorCallExpr>(call) && function->isCXXInstanceMember();
    if (call)
      for (const auto& [parameter, argument] :
           llvm::zip(definition->parameters(), llvm::drop_begin(call->arguments(), skipped)))
        bind(*parameter, argument, *definition, constants);
    std::set<Constants>& seen = seen_[definition];
    if (seen.size() < kMaxContexts && seen.insert(constants).second)
      waiting_.emplace_back(definition, constants);
  }

  bool run() {
    while (!waiting_.empty() && !stopped_) {
      std::tie(function_, constants_) = std::move(waiting_.back());
      waiting_.pop_back();
      for (const Stmt* code : code_of(*function_)) walk(code);
    }
    return !stopped_;
  }

 private:
  void bind(const VarDecl& variable, const Expr* value, const FunctionDecl& owner, Constants& constants) {
    if (!code_.optimised_ || !value || variable.getType().isVolatileQualified() ||
        variable.hasGlobalStorage())
      return;
    const auto number = value_of(value);
    if (!number) return;
    const Mentions mentions = code_.mentions(variable, owner);
    if (mentions.all == mentions.reads) constants[&variable] = *number;
  }

  std::optional<int64_t> value_of(const Expr* expr) const {
    return KnownIntegers{code_.parsed_, constants_, code_.optimised_}.value_of(expr);
  }

  // Each of these returns whether control can pass on to the next statement.

  bool walk_branch(const Expr* condition, const Stmt* then, const Stmt* otherwise) {
    walk(condition);
    if (const auto value = value_of(condition)) return walk(*value ? then : otherwise);
    const bool after_then = walk(then);
    return walk(otherwise) || after_then;
  }

  bool walk_block(const clang::CompoundStmt& block) {
    bool live = true;
    for (const Stmt* statement : block.body())
      if (live || llvm::isa<clang::SwitchCase, clang::LabelStmt>(statement)) live = walk(statement);
    return live;
  }

  bool walk_switch(const clang::SwitchStmt& choice) {
    walk(choice.getInit());
    walk(choice.getConditionVariableDeclStmt());
    walk(choice.getCond());
    const auto value = value_of(choice.getCond());
    const auto* block = dyn_cast<clang::CompoundStmt>(choice.getBody());
    if (!value || !block) return walk(choice.getBody()), true;
    const clang::SwitchCase* taken = nullptr;
    for (const clang::SwitchCase* label = choice.getSwitchCaseList(); label;
         label = label->getNextSwitchCase())
      if (const auto* one = dyn_cast<clang::CaseStmt>(label); one ? value_of(one->getLHS()) == value : !taken)
        taken = label;
    bool live = false;
    for (const Stmt* statement : block->body()) {
      for (auto* label = dyn_cast<clang::SwitchCase>(statement); label;
           label = dyn_cast<clang::SwitchCase>(label->getSubStmt()))
        live |= label == taken;
      if (live && !walk(statement)) break;
    }
    return true;
  }

  bool walk_loop(const clang::ForStmt& loop) {
    walk(loop.getInit());
    walk(loop.getCond());
    // The counter has its first value for the first test alone.
    const auto* start = dyn_cast_or_null<clang::DeclStmt>(loop.getInit());
    const auto* counter =
        start && start->isSingleDecl() ? dyn_cast<VarDecl>(start->getSingleDecl()) : nullptr;
    const auto first = counter && code_.optimised_ ? value_of(counter->getInit()) : std::nullopt;
    const bool lent = first && constants_.emplace(counter, *first).second;
    const bool runs = value_of(loop.getCond()) != 0;
    if (lent) constants_.erase(counter);
    if (runs) walk(loop.getBody()), walk(loop.getInc());
    return true;
  }

  // An asm that is not volatile goes if nothing reads what it writes.
  bool is_discarded(const clang::GCCAsmStmt& assembly) {
    return code_.optimised_ && !assembly.isVolatile() && assembly.getNumOutputs() > 0 &&
           llvm::all_of(assembly.outputs(), [&](const Expr* output) {
             const VarDecl* variable = variable_in(output);
             return variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType() &&
                    variable->getDeclContext() == function_ && code_.mentions(*variable, *function_).all == 1;
           });
  }

  void follow_names(const Stmt& statement) {
    if (const auto* call = dyn_cast<clang::CallExpr>(&statement); call && call->getDirectCallee()) {
      enqueue(call->getDirectCallee(), call);
      called_.insert(call->getCallee()->IgnoreParenImpCasts());
    } else if (const auto* name = dyn_cast<clang::DeclRefExpr>(&statement); name && !called_.contains(name)) {
      enqueue(dyn_cast<FunctionDecl>(name->getDecl()));
    } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&statement)) {
      enqueue(construction->getConstructor());
      enqueue(construction->getConstructor()->getParent()->getDestructor());
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) {
      for (const clang::Decl* decl : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(decl))
          bind(*variable, variable->getInit(), *function_, constants_);
    }
  }

  bool walk(const Stmt* statement) {
    if (!statement || stopped_ || llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::ConstantExpr>(statement))
      return true;
    if (const auto* assembly = dyn_cast<clang::GCCAsmStmt>(statement); assembly && is_discarded(*assembly))
      return true;
    stopped_ = !visit_(*statement, *function_);
    follow_names(*statement);
    if (const auto* block = dyn_cast<clang::CompoundStmt>(statement)) return walk_block(*block);
    if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return walk_switch(*choice);
    if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return walk_loop(*loop);
    if (const auto* label = dyn_cast<clang::SwitchCase>(statement)) return walk(label->getSubStmt());
    if (const auto* marked = dyn_cast<clang::AttributedStmt>(statement)) return walk(marked->getSubStmt());
    if (const auto* loop = dyn_cast<clang::WhileStmt>(statement))
      return walk_branch(loop->getCond(), loop->getBody(), nullptr), true;
    if (const auto* loop = dyn_cast<clang::DoStmt>(statement))
      return (walk(loop->getBody()) || has_loop_exit(loop->getBody())) && walk(loop->getCond());
    if (const auto* test = dyn_cast<clang::IfStmt>(statement)) {
      walk(test->getInit());
      walk(test->getConditionVariableDeclStmt());
      return walk_branch(test->getCond(), test->getThen(), test->getElse());
    }
    if (const auto* test = dyn_cast<clang::ConditionalOperator>(statement))
      return walk_branch(test->getCond(), test->getTrueExpr(), test->getFalseExpr());
    if (const auto* logic = dyn_cast<clang::BinaryOperator>(statement); logic && logic->isLogicalOp())
      return logic->getOpcode() == clang::BO_LAnd ? walk_branch(logic->getLHS(), logic->getRHS(), nullptr)
                                                  : walk_branch(logic->getLHS(), nullptr, logic->getRHS());
    const auto* lambda = dyn_cast<clang::LambdaExpr>(statement);
    for (const Stmt* part : statement->children())
      if (!lambda || part != lambda->getBody()) walk(part);
    return !is_jump(*statement);
  }

  LiveCode& code_;
  Visitor visit_;
  llvm::DenseMap<const FunctionDecl*, std::set<Constants>> seen_;
  std::vector<std::pair<const FunctionDecl*, Constants>> waiting_;
  llvm::DenseSet<const Expr*> called_;
  const FunctionDecl* function_ = nullptr;
  Constants constants_;
  bool stopped_ = false;
};

LiveCode::Mentions LiveCode::mentions(const VarDecl& variable, const FunctionDecl& function) {
  const auto [entry, is_new] = mentions_.try_emplace(&function);
  analysis::walk(is_new ? function.getBody() : nullptr, [&](const Stmt& statement) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&statement)) ++entry->second[variable_in(name)].all;
    const auto* load = dyn_cast<clang::ImplicitCastExpr>(&statement);
    if (load && load->getCastKind() == clang::CK_LValueToRValue)
      ++entry->second[variable_in(load->getSubExpr())].reads;
    return true;
  });
  return entry->second.lookup(&variable);
}

bool LiveCode::walk(llvm::ArrayRef<const FunctionDecl*> roots, Visitor visit) {
  Walk walk(*this, visit);
  for (const FunctionDecl* root : roots) walk.enqueue(root);
  return walk.run();
}

}  // namespace kernfit::analysis
