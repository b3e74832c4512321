#include "analysis/threads/trace.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

#include <bit>
#include <deque>
#include <unordered_map>

#include "analysis/threads/departures.h"
#include "analysis/threads/shared_memory.h"

namespace kernfit::analysis {
namespace {

using namespace clang;
using Value = ThreadValue;
using enum Varies;

// In expressions evaluated. The count, unlike a time, gives the same answer on every machine.
constexpr int kQuickFuel = 12'000;
constexpr int kThoroughFuel = 400'000;
constexpr int kMostDepth = 400;
// A loop that halves or doubles its counter is run in full, as its last iterations differ from the first.
constexpr int kHalvingIterations = 12;
constexpr int kMostWidenings = 8;

bool is_integer(QualType type) { return type->isIntegralOrEnumerationType(); }

bool halves_or_doubles(const Stmt* code, const Expr* condition) {
  return contains(code, [&](const Stmt& stmt) {
    const auto* change = dyn_cast<BinaryOperator>(&stmt);
    const VarDecl* counter = change && change->isAssignmentOp() ? variable_of(*change->getLHS()) : nullptr;
    if (!counter || !is_integer(counter->getType())) return false;
    if (change->getOpcode() == BO_Assign)
      change = dyn_cast<BinaryOperator>(change->getRHS()->IgnoreParenImpCasts());
    return change &&
           llvm::is_contained(
               {BO_Shr, BO_Shl, BO_Div, BO_Mul, BO_ShrAssign, BO_ShlAssign, BO_DivAssign, BO_MulAssign},
               change->getOpcode()) &&
           contains(condition, [&](const Stmt& part) {
             return isa<DeclRefExpr>(part) && cast<DeclRefExpr>(part).getDecl() == counter;
           });
  });
}

// Of an expression that Clang refuses and nvcc takes, such as `pointer > 0`: whether it only reads variables.
bool is_plain_test(const Expr& expr) {
  return !contains(&expr, [](const Stmt& part) {
    if (const auto* binary = dyn_cast<BinaryOperator>(&part)) return binary->isAssignmentOp();
    if (const auto* name = dyn_cast<DeclRefExpr>(&part)) return !isa<VarDecl>(name->getDecl());
    return !isa<RecoveryExpr, ParenExpr, CastExpr, IntegerLiteral, MemberExpr>(part);
  });
}

class Tracer {
 public:
  Tracer(const TraceRequest& request, const frontend::Parsed& parsed)
      : request_(request),
        parsed_(parsed),
        ast_(parsed.ast),
        fuel_(request.convergence ? kThoroughFuel : kQuickFuel),
        trace_{request.warps.size() * kWarpSize},
        math_(trace_.threads, state_.active),
        memory_(trace_, request.convergence != nullptr),
        departures_(trace_) {}

  Trace run() && {
    const catalog::Dim3& block = request_.block;
    const auto rank = [&](size_t thread) {
      return static_cast<int64_t>(request_.warps[thread / kWarpSize] * size_t{kWarpSize} +
                                  thread % kWarpSize);
    };
    for (size_t thread = 0; thread < trace_.threads; ++thread)
      state_.active[thread] = rank(thread) < block[0] * block[1] * block[2];
    rank_ = math_.each(rank);
    int64_t stride = 1;
    for (size_t axis = 0; axis < block.size(); stride *= block[axis++]) {
      thread_index_[axis] = math_.each([&](size_t thread) { return rank(thread) / stride % block[axis]; });
      block_index_[axis] = math_.unknown(by_block);
    }
    const bool is_kernel = frontend::is_kernel(request_.function);
    for (const ParmVarDecl* parameter : request_.function.parameters()) {
      const auto given = request_.arguments.find(parameter);
      Value& value = state_.locals[parameter] = given != request_.arguments.end()
                                                    ? Value{given->second}
                                                    : math_.unknown(is_kernel ? by_block : by_lane);
      const QualType pointee = parameter->getType()->getPointeeType();
      if (!pointee.isNull() && pointee.getAddressSpace() == LangAS::opencl_local)
        value = {.shared = parameter};
    }
    run_function(request_.function, math_.unknown(by_lane));
    return std::move(trace_);
  }

 private:
  struct State {
    Threads active;                                     // those that may be here
    llvm::SmallDenseMap<const void*, Value, 4> locals;  // by declaration, or by the expression of a temporary
  };

  // Where threads wait that have jumped ahead.
  struct Target {
    enum class Kind { after_break, after_continue, after_return } kind;
    size_t outer_guards = 0;
    State waiting;
    std::vector<Guard> guards;  // that sent them
  };

  struct Frame {
    const FunctionDecl* function;
    Value self;
    size_t outer_guards;
    std::vector<const void*> locals;
  };

  // What has been stored in a scalar member of a local.
  struct Member {
    const ValueDecl* field;
    int64_t offset;
    Value value;
  };

  bool is_running() const { return trace_.is_complete && state_.active.any(); }

  void give_up() {
    if (!std::exchange(trace_.is_complete, false)) return;
    for (const Guard& guard : guards_) trace_.unfinished.insert(guard.branch);
  }

  // Branches and jumps

  static Varies most_varied(llvm::ArrayRef<Guard> guards) {
    Varies most = by_block;
    for (const Guard& guard : guards) most = std::max(most, guard.varies);
    return most;
  }

  // Adds to the threads here those that came another way.
  void merge(State other, Varies choice) {
    if (other.active.none()) return;
    if (state_.active.none()) return void(state_ = std::move(other));
    const Threads own = state_.active;
    state_.active |= other.active;
    for (auto& [key, value] : other.locals)
      if (const auto [mine, is_new] = state_.locals.try_emplace(key, value);
          !is_new && !mine->second.same_as(value))
        mine->second = math_.merged(mine->second, own, value, other.active, choice);
  }

  void branch(const Stmt& stmt, const Expr* test, const Condition& condition,
              llvm::function_ref<void(bool side)> run_side) {
    const Threads all = state_.active;
    const Threads sides[] = {all & condition.may_fail, all & condition.may_hold};
    if (sides[0].none() || sides[1].none()) return run_side(sides[1].any());
    const Varies varies = math_.varies(condition);
    if (request_.convergence && varies == by_lane) (*request_.convergence)[place_of(stmt)].splits_warp = true;
    if (!condition.is_certain(all)) departures_.doubt();
    State other = state_;
    for (const bool side : {true, false}) {
      state_.active = sides[side];
      guards_.push_back({frames_.back().function, &stmt, test, side, false, condition.is_certain(all), varies,
                         condition.bound, all & ~sides[side], condition.slopes});
      const llvm::SaveAndRestore start(branch_start_, static_cast<int>(trace_.steps.size()));
      run_side(side);
      guards_.pop_back();
      if (side) std::swap(state_, other);
    }
    merge(std::move(other), varies);
  }

  void jump(Target::Kind kind) {
    const auto target = std::ranges::find(targets_.rbegin(), targets_.rend(), kind, &Target::kind);
    if (target == targets_.rend()) return give_up();
    const auto causes = llvm::ArrayRef(guards_).drop_front(target->outer_guards);
    if (!causes.empty()) memory_.forget_since(branch_start_);
    if (&*target == &targets_.front() && frontend::is_kernel(request_.function)) {
      if (!causes.empty()) trace_.exits.insert(causes.back().branch), departures_.leave(causes.back());
      return void(state_.active.reset());
    }
    const bool is_certain = llvm::all_of(causes, [](const Guard& guard) { return guard.is_certain; });
    for (Guard guard : causes) {
      if (guard.varies == by_block) continue;
      guard.is_jump = true;
      guard.absent = is_certain && guard.branch == causes.back().branch ? state_.active : Threads();
      const auto known = std::ranges::find(target->guards, guard.branch, &Guard::branch);
      if (known == target->guards.end()) {
        target->guards.push_back(guard);
      } else {
        known->varies = std::max(known->varies, guard.varies);
        known->bound = std::max(known->bound, guard.bound);
        known->absent |= guard.absent;
      }
    }
    merge(std::move(target->waiting), most_varied(target->guards));
    target->waiting = std::exchange(state_, State());
  }

  void with_target(Target::Kind kind, llvm::function_ref<void()> run_inside) {
    targets_.push_back({kind, guards_.size(), State(), {}});
    run_inside();
    Target target = std::move(targets_.back());
    targets_.pop_back();
    merge(std::move(target.waiting), most_varied(target.guards));
  }

  std::vector<Guard> all_guards() const {
    std::vector<Guard> all;
    llvm::copy_if(guards_, std::back_inserter(all),
                  [](const Guard& guard) { return guard.varies != by_block; });
    for (const Target& target : targets_) llvm::append_range(all, target.guards);
    return all;
  }

  void note_convergence(const Stmt& stmt) {
    if (!request_.convergence) return;
    Convergence& convergence = (*request_.convergence)[place_of(stmt)];
    const auto own = llvm::ArrayRef(guards_).drop_front(frames_.back().outer_guards);
    for (const Guard& guard : all_guards()) {
      const bool is_own_if = !guard.is_jump && isa<IfStmt>(guard.branch) &&
                             std::ranges::count(own, guard.branch, &Guard::branch);
      convergence.is_irregular |= guard.varies == by_lane && !is_own_if;
      convergence.rests_on_shape |= guard.varies == by_warp;
      if (guard.varies == by_lane && (!guard.is_certain || guard.is_jump)) convergence.lanes = 0;
    }
    for (size_t warp = 0; warp < request_.warps.size(); ++warp)
      if (const uint32_t lanes = lanes_of(state_.active, warp))
        convergence.lanes = convergence.lanes.value_or(lanes) == lanes ? lanes : 0;
  }

  // Statements

  void run(const Stmt* stmt) {
    if (!stmt || !is_running()) return;
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    if (depth_ > kMostDepth) return give_up();
    trace_.steps.push_back({stmt, frames_.back().function, step_});
    const llvm::SaveAndRestore step(step_, static_cast<int>(trace_.steps.size()) - 1);
    run_kind(*stmt);
    note_convergence(*stmt);
  }

  void run_kind(const Stmt& stmt) {
    if (const auto* expr = dyn_cast<Expr>(&stmt)) return void(evaluate(expr));
    if (const auto* declarations = dyn_cast<DeclStmt>(&stmt)) return declare(declarations);
    if (const auto* test = dyn_cast<IfStmt>(&stmt)) {
      run(test->getInit());
      declare(test->getConditionVariableDeclStmt());
      return branch(stmt, test->getCond(), math_.truth(evaluate(test->getCond())),
                    [&](bool side) { run(side ? test->getThen() : test->getElse()); });
    }
    if (const auto* loop = dyn_cast<ForStmt>(&stmt))
      return run(loop->getInit()), run_loop(stmt, loop->getCond(), loop->getBody(), loop->getInc());
    if (const auto* loop = dyn_cast<WhileStmt>(&stmt))
      return run_loop(stmt, loop->getCond(), loop->getBody(), nullptr);
    if (const auto* loop = dyn_cast<DoStmt>(&stmt))
      return run_loop(stmt, loop->getCond(), loop->getBody(), nullptr);
    if (const auto* loop = dyn_cast<CXXForRangeStmt>(&stmt)) {
      for (const DeclStmt* hidden :
           {loop->getRangeStmt(), loop->getBeginStmt(), loop->getEndStmt(), loop->getLoopVarStmt()})
        declare(hidden);
      return run_loop(stmt, loop->getCond(), loop->getBody(), loop->getInc());
    }
    if (const auto* choice = dyn_cast<SwitchStmt>(&stmt)) return run_switch(*choice);
    if (const auto* assembly = dyn_cast<GCCAsmStmt>(&stmt)) return run_assembly(*assembly);
    if (const auto* result = dyn_cast<ReturnStmt>(&stmt)) {
      if (result->getRetValue()) set_local(frames_.back().function, evaluate(result->getRetValue()));
      return jump(Target::Kind::after_return);
    }
    if (isa<BreakStmt>(stmt)) return jump(Target::Kind::after_break);
    if (isa<ContinueStmt>(stmt)) return jump(Target::Kind::after_continue);
    if (!isa<CompoundStmt, AttributedStmt, LabelStmt, NullStmt>(stmt)) return give_up();
    for (const Stmt* part : stmt.children()) run(part);
  }

  void set_local(const void* key, Value value) {
    if (state_.locals.insert_or_assign(key, std::move(value)).second) frames_.back().locals.push_back(key);
  }

  void declare(const DeclStmt* declarations) {
    if (!declarations) return;
    for (const Decl* decl : declarations->decls())
      if (const auto* variable = dyn_cast<VarDecl>(decl);
          variable && variable->hasLocalStorage() && !is_shared(*variable))
        set_local(variable, variable->hasInit() ? evaluate(variable->getInit()) : math_.unknown(by_block));
  }

  // Replaces what has changed since `before` by unknowns. Returns whether that admits any new value.
  bool widen(const State& before) {
    bool admits_more = false;
    for (auto& [key, value] : state_.locals) {
      const auto old = before.locals.find(key);
      if (old == before.locals.end() || old->second.same_as(value)) continue;
      value = math_.either(old->second, value, by_block);
      const Unknown& was = old->second.unknown;
      admits_more |= !was.id || value.unknown.varies > was.varies ||
                     value.unknown.zero_bits < std::min(was.zero_bits, 10);
    }
    return admits_more;
  }

  void run_loop(const Stmt& loop, const Expr* test, const Stmt* body, const Expr* increment) {
    with_target(Target::Kind::after_break, [&] {
      const size_t events = events_;
      const size_t outer_locals = frames_.back().locals.size();
      int exact = 1;
      for (int iteration = 0, widenings = 0; is_running(); ++iteration) {
        const State before = state_;
        const Varies leaving = most_varied(targets_.back().guards);
        bool is_certain = true;
        if (test && (iteration > 0 || !isa<DoStmt>(loop))) {
          // A thread that waits in a loop for another's write means to.
          const llvm::SaveAndRestore waits(is_waiting_, true);
          const Condition condition = math_.truth(evaluate(test));
          is_certain = condition.is_certain(state_.active);
          branch(loop, test, condition, [&](bool stays) {
            if (!stays) jump(Target::Kind::after_break);
          });
        }
        with_target(Target::Kind::after_continue, [&] { run(body); });
        if (is_running()) evaluate(increment);
        drop_locals(outer_locals);
        if (iteration == 0 && events_ > events)
          exact = halves_or_doubles(increment ? increment : body, test) ? kHalvingIterations : 2;
        if (iteration == 0 && isa<DoStmt>(loop)) exact = std::max(exact, 2);
        if (is_certain && !widenings && iteration + 1 < exact) continue;
        const bool admits_more = widen(before) || most_varied(targets_.back().guards) > leaving;
        if (widenings++ && !admits_more) state_.active.reset();
        if (widenings > kMostWidenings) give_up();
      }
    });
  }

  void drop_locals(size_t kept) {
    std::vector<const void*>& locals = frames_.back().locals;
    for (; locals.size() > kept; locals.pop_back()) state_.locals.erase(locals.back());
  }

  void run_switch(const SwitchStmt& choice) {
    run(choice.getInit());
    declare(choice.getConditionVariableDeclStmt());
    const Value value = evaluate(choice.getCond());
    const auto matching = [&](const SwitchCase& label) {
      const auto* one = dyn_cast<CaseStmt>(&label);
      return one ? math_.truth(math_.apply(BO_EQ, value, evaluate(one->getLHS())))
                 : Condition{{}, Threads().set()};
    };
    State entry = state_;
    Threads unmatched = state_.active;
    llvm::DenseMap<const SwitchCase*, Threads> entering;
    bool has_default = false;
    for (const SwitchCase* label = choice.getSwitchCaseList(); label; label = label->getNextSwitchCase()) {
      const Condition condition = matching(*label);
      entering[label] = state_.active & condition.may_hold;
      unmatched &= condition.may_fail;
      has_default |= isa<DefaultStmt>(label);
    }
    const Varies varies = math_.varies(value);
    departures_.doubt();
    with_target(Target::Kind::after_break, [&] {
      guards_.push_back({.function = frames_.back().function,
                         .branch = &choice,
                         .condition = choice.getCond(),
                         .varies = varies});
      state_.active.reset();
      const auto* block = dyn_cast<CompoundStmt>(choice.getBody());
      for (const Stmt* stmt : block ? llvm::SmallVector<const Stmt*>(block->body())
                                    : llvm::SmallVector<const Stmt*>{choice.getBody()}) {
        for (; const auto* label = dyn_cast<SwitchCase>(stmt); stmt = label->getSubStmt()) {
          entry.active = isa<DefaultStmt>(label) ? unmatched : entering[label];
          merge(entry, varies);
          branch_start_ = static_cast<int>(trace_.steps.size());
        }
        run(stmt);
      }
      guards_.pop_back();
      entry.active = has_default ? Threads() : unmatched;
      merge(std::move(entry), varies);
    });
  }

  void run_assembly(const GCCAsmStmt& assembly) {
    const std::string text = assembly.getAsmString();
    const auto has = [&](llvm::StringRef word) { return llvm::StringRef(text).contains(word); };
    for (const Expr* input : assembly.inputs()) evaluate(input);
    if (has("bar") || has("sync") || has("wait")) memory_.synchronise(state_.active, /*is_barrier=*/true);
    const bool is_lane = has("%laneid") && assembly.getNumOutputs() == 1 && llvm::count(text, ';') <= 1;
    for (const Expr* output : assembly.outputs())
      store(*output, evaluate(output),
            is_lane ? math_.apply(BO_Rem, rank_, {kWarpSize}) : math_.unknown(by_lane));
  }

  // Memory

  Value data(Varies varies) {
    Value value = math_.unknown(varies);
    value.unknown.is_data = varies == by_lane;
    return value;
  }

  // Under `if (mine == wanted)` one unknown lane runs, which may be the very one that wrote.
  bool is_one_lane_chosen() const {
    return llvm::any_of(guards_, [](const Guard& guard) {
      const auto* test = dyn_cast<BinaryOperator>(guard.condition->IgnoreParenImpCasts());
      return test && test->getOpcode() == BO_EQ && guard.side && !guard.is_certain && guard.varies == by_lane;
    });
  }

  // For a slot that a chosen lane writes for the others, the last of each warp stands for it.
  Threads writers_of(const Value& address) const {
    if (math_.varies(address) == by_lane || !is_one_lane_chosen()) return state_.active;
    Threads writers;
    for (size_t warp = 0; warp < request_.warps.size(); ++warp)
      if (const uint32_t lanes = lanes_of(state_.active, warp))
        writers.set(warp * kWarpSize + std::bit_width(lanes) - 1);
    return writers;
  }

  Value load(const Expr& place, const Value& address) {
    if (address.shared && !is_waiting_ && step_ >= 0 && (request_.convergence || !is_one_lane_chosen())) {
      memory_.read(address, state_.active, {&place, step_}), ++events_;
      // A value that is only put in a variable may be tested for later.
      if (!isa<DeclStmt>(trace_.steps[step_].stmt)) departures_.read(address, state_.active, {&place, step_});
    }
    if (!address.shared && !address.local && address.numbers && address.unknown.varies != by_lane &&
        math_.varies(address) == by_lane)
      trace_.own_loads.insert(&place);
    const auto local = address.local ? state_.locals.find(address.local) : state_.locals.end();
    if (local == state_.locals.end())
      return address.local ? math_.unknown(by_lane) : data(math_.varies(address));
    if (!address.is_part) return local->second;
    const auto* member = dyn_cast<MemberExpr>(&place);
    if (const auto stored = members_.find(local->second.unknown.id);
        member && has_fixed_offset(address) && stored != members_.end())
      for (const Member& known : stored->second)
        if (known.field == member->getMemberDecl() && known.offset == address.constant) return known.value;
    // Any other part reads the same until the local changes.
    Value offset = address;
    offset.local = nullptr;
    return math_.apply(BO_Xor,
                       local->second.is_known() ? math_.unknown(math_.varies(local->second)) : local->second,
                       offset);
  }

  static bool has_fixed_offset(const Value& address) { return !address.unknown.id && !address.numbers; }

  void store(const Expr& place, const Value& address, const Value& value, const ValueDecl* field = nullptr) {
    if (address.shared) memory_.write(address, writers_of(address), {&place, step_}), ++events_;
    if (address.shared) departures_.write(address, state_.active);
    const auto local = address.local ? state_.locals.find(address.local) : state_.locals.end();
    if (local == state_.locals.end()) return;
    if (!address.is_part) return void(local->second = value);
    const Value before = std::exchange(
        local->second,
        math_.unknown(std::max({math_.varies(local->second), math_.varies(address), math_.varies(value)})));
    if (const auto* member = dyn_cast<MemberExpr>(&place); member && !field) field = member->getMemberDecl();
    const auto* scalar = dyn_cast_or_null<FieldDecl>(field);
    if (!scalar || !scalar->getType()->isScalarType() || scalar->getParent()->isUnion() ||
        !has_fixed_offset(address))
      return;
    std::vector<Member> members = members_[before.unknown.id];
    llvm::erase_if(members, [&](const Member& known) { return known.offset == address.constant; });
    members.push_back({field, address.constant, value});
    members_[local->second.unknown.id] = std::move(members);
  }

  Value address_of(const FieldDecl& field, const Value& object) {
    return math_.apply(BO_Add, object, {static_cast<int64_t>(ast_.getFieldOffset(&field) / 8)});
  }

  Value temporary(const Expr& expr, Value value) {
    set_local(&expr, std::move(value));
    return {.local = &expr};
  }

  Value size_of(QualType type) {
    if (type->isIncompleteType() || !type->isConstantSizeType()) return math_.unknown(by_block);
    return {ast_.getTypeSizeInChars(type).getQuantity()};
  }

  // Expressions. That of an lvalue is its address.

  Value evaluate(const Expr* expr) {
    if (!expr) return {};
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    if (expr->containsErrors() && is_plain_test(*expr)) return math_.unknown(by_lane);
    if (--fuel_ < 0 || depth_ > kMostDepth || expr->isInstantiationDependent() || expr->containsErrors())
      give_up();
    return is_running() ? evaluate_kind(*expr->IgnoreParens()) : Value();
  }

  Value evaluate_kind(const Expr& expr) {
    if (const auto* cast = dyn_cast<CastExpr>(&expr)) return convert(*cast);
    if (const auto* name = dyn_cast<DeclRefExpr>(&expr); name && isa<VarDecl>(name->getDecl()))
      return address_of(*cast<VarDecl>(name->getDecl()));
    if (const auto* binary = dyn_cast<BinaryOperator>(&expr)) return evaluate_binary(*binary);
    if (const auto* unary = dyn_cast<UnaryOperator>(&expr)) return evaluate_unary(*unary);
    if (const auto* call = dyn_cast<CallExpr>(&expr)) return evaluate_call(*call);
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(&expr)) {
      const Value base = evaluate(element->getBase());
      return math_.apply(BO_Add, base,
                         math_.apply(BO_Mul, evaluate(element->getIdx()), size_of(expr.getType())));
    }
    if (const auto* member = dyn_cast<MemberExpr>(&expr)) {
      const Value base = evaluate(member->getBase());
      const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
      if (!field || field->getParent()->isInvalidDecl()) return math_.unknown(math_.varies(base));
      return field->getType()->isReferenceType() ? math_.unknown(by_lane) : address_of(*field, base);
    }
    if (const auto* choice = dyn_cast<ConditionalOperator>(&expr)) return evaluate_choice(*choice);
    if (const auto* made = dyn_cast<CXXConstructExpr>(&expr)) return construct(*made);
    if (const auto* kept = dyn_cast<MaterializeTemporaryExpr>(&expr))
      return temporary(expr, evaluate(kept->getSubExpr()));
    if (const auto* omitted = dyn_cast<CXXDefaultArgExpr>(&expr)) return evaluate(omitted->getExpr());
    if (const auto* omitted = dyn_cast<CXXDefaultInitExpr>(&expr)) return evaluate(omitted->getExpr());
    if (const auto* full = dyn_cast<FullExpr>(&expr)) return evaluate(full->getSubExpr());
    if (const auto* list = dyn_cast<InitListExpr>(&expr);
        list && list->getNumInits() == 1 && expr.getType()->isScalarType())
      return evaluate(list->getInit(0));
    if (const auto* block = dyn_cast<StmtExpr>(&expr))
      return run(block->getSubStmt()), math_.unknown(by_lane);
    if (isa<CXXThisExpr>(expr)) return frames_.back().self;
    if (isa<LambdaExpr>(expr)) return math_.unknown(by_block);
    if (const auto constant = constant_of(expr)) return *constant;
    Varies varies = isa<AtomicExpr, CXXNewExpr, OpaqueValueExpr>(expr) ||
                            (isa<DeclRefExpr>(expr) && isa<BindingDecl>(cast<DeclRefExpr>(expr).getDecl()))
                        ? by_lane
                        : by_block;
    for (const Stmt* part : expr.children())
      if (const auto* operand = dyn_cast_or_null<Expr>(part))
        varies = std::max(varies, math_.varies(contents(*operand, evaluate(operand))));
    return math_.unknown(varies);
  }

  std::optional<Value> constant_of(const Expr& expr) const {
    Expr::EvalResult result;
    if (!is_integer(expr.getType()) || !expr.EvaluateAsInt(result, ast_)) return std::nullopt;
    return Value{result.Val.getInt().extOrTrunc(64).getSExtValue()};
  }

  Value contents(const Expr& expr, const Value& value) {
    return expr.isGLValue() ? load(expr, value) : value;
  }

  Value address_of(const VarDecl& variable) {
    if (is_shared(variable)) return {.shared = variable.getCanonicalDecl()};
    const auto local = state_.locals.find(&variable);
    if (local != state_.locals.end())
      return variable.getType()->isReferenceType() ? local->second : Value{.local = &variable};
    return math_.unknown(variable.hasLocalStorage() || variable.getName() == "threadIdx" ? by_lane
                                                                                         : by_block);
  }

  // threadIdx.x, warpSize and the like, and constants at namespace or class scope.
  std::optional<Value> built_in(const Expr& place) {
    const auto* member = dyn_cast<MemberExpr>(&place);
    const VarDecl* variable = variable_of(member ? *member->getBase() : place);
    if (!variable || variable->hasLocalStorage() || !variable->getIdentifier()) return std::nullopt;
    const llvm::StringRef name = variable->getName();
    if (name == "warpSize") return Value{kWarpSize};
    const size_t axis = member ? llvm::StringRef("xyz").find(name_of(*member)) : llvm::StringRef::npos;
    if (axis < 3 && name == "threadIdx") return thread_index_[axis];
    if (axis < 3 && name == "blockIdx") return block_index_[axis];
    if (axis < 3 && name == "blockDim") return Value{request_.block[axis]};
    return variable->getType().isConstQualified() ? constant_of(place) : std::nullopt;
  }

  Value wrapped(const Value& value, QualType type) {
    if (type->isBooleanType()) return math_.boolean(math_.truth(value));
    if (is_integer(type))
      return math_.wrapped(value, ast_.getIntWidth(type), type->isSignedIntegerOrEnumerationType());
    return type->isPointerType() || type->isRecordType() ? value : math_.unknown(math_.varies(value));
  }

  Value convert(const CastExpr& cast) {
    const Expr& inner = *cast.getSubExpr()->IgnoreParens();
    if (cast.getCastKind() == CK_LValueToRValue) {
      const auto known = built_in(inner);
      return known ? *known : load(inner, evaluate(&inner));
    }
    Value value = evaluate(&inner);
    if (cast.isGLValue() || cast.getType()->isPointerType()) {
      value.is_part |= cast.getCastKind() != CK_NoOp;
      return value;
    }
    return cast.getCastKind() == CK_FloatingToIntegral ? data(math_.varies(value))
                                                       : wrapped(value, cast.getType());
  }

  Value calculate(BinaryOperatorKind operation, Value left, QualType left_type, Value right,
                  QualType right_type) {
    if (BinaryOperator::isAdditiveOp(operation) &&
        left_type->isPointerType() != right_type->isPointerType()) {
      Value& count = left_type->isPointerType() ? right : left;
      count = math_.apply(BO_Mul, count,
                          size_of((left_type->isPointerType() ? left_type : right_type)->getPointeeType()));
    } else if (!is_integer(left_type) || !is_integer(right_type)) {
      return math_.unknown(std::max(math_.varies(left), math_.varies(right)));
    }
    return math_.apply(operation, left, right);
  }

  Value evaluate_binary(const BinaryOperator& binary) {
    const Expr& left = *binary.getLHS();
    const Expr& right = *binary.getRHS();
    if (binary.isCommaOp()) return evaluate(&left), evaluate(&right);
    if (binary.isLogicalOp()) {
      // `a || b` is `!(!a && !b)`.
      const auto signed_as = [&](const Condition& condition) {
        return binary.getOpcode() == BO_LOr ? ThreadArithmetic::negated(condition) : condition;
      };
      const Condition first = signed_as(math_.truth(evaluate(&left)));
      Condition second{{}, Threads().set()};
      branch(binary, &left, first, [&](bool goes_on) {
        if (goes_on) second = signed_as(math_.truth(evaluate(&right)));
      });
      return math_.boolean(signed_as(math_.both(first, second)));
    }
    if (!binary.isAssignmentOp()) {
      const Value first = evaluate(&left);
      const Value result =
          calculate(binary.getOpcode(), first, left.getType(), evaluate(&right), right.getType());
      return binary.isComparisonOp() ? result : wrapped(result, binary.getType());
    }
    Value value = evaluate(&right);
    const Value address = evaluate(&left);
    if (binary.isCompoundAssignmentOp())
      value = wrapped(calculate(BinaryOperator::getOpForCompoundAssignment(binary.getOpcode()),
                                load(left, address), left.getType(), value, right.getType()),
                      left.getType());
    store(left, address, value);
    return binary.isGLValue() ? address : value;
  }

  Value evaluate_unary(const UnaryOperator& unary) {
    const Expr& operand = *unary.getSubExpr();
    Value value = evaluate(&operand);
    if (unary.isIncrementDecrementOp()) {
      const Value old = load(operand, value);
      const Value next =
          calculate(unary.isIncrementOp() ? BO_Add : BO_Sub, old, operand.getType(), {1}, ast_.IntTy);
      store(operand, value, next);
      return unary.isGLValue() ? value : unary.isPostfix() ? old : next;
    }
    if (unary.getOpcode() == UO_LNot) return math_.boolean(ThreadArithmetic::negated(math_.truth(value)));
    if (unary.getOpcode() != UO_Minus && unary.getOpcode() != UO_Not) return value;
    return wrapped(math_.apply(BO_Sub, {unary.getOpcode() == UO_Not ? -1 : 0}, value), unary.getType());
  }

  Value evaluate_choice(const ConditionalOperator& choice) {
    branch(choice, choice.getCond(), math_.truth(evaluate(choice.getCond())), [&](bool side) {
      const Expr& arm = side ? *choice.getTrueExpr() : *choice.getFalseExpr();
      // Two variables have no common address, so their values go through a temporary.
      const auto known = arm.isGLValue() ? built_in(*arm.IgnoreParenImpCasts()) : std::nullopt;
      set_local(&choice, known ? *known : contents(arm, evaluate(&arm)));
    });
    return choice.isGLValue() ? Value{.local = &choice} : state_.locals.lookup(&choice);
  }

  // Calls

  const FunctionDecl* followed_definition(const FunctionDecl* callee) const {
    const FunctionDecl* definition = nullptr;
    if (!callee || callee->isTrivial() || !callee->getBody(definition) ||
        !parsed_.in_project(definition->getLocation()) || frontend::is_kernel(*definition))
      return nullptr;
    const auto* method = dyn_cast<CXXMethodDecl>(definition);
    return (method && method->isVirtual()) || std::ranges::count(frames_, definition, &Frame::function)
               ? nullptr
               : definition;
  }

  // Statements that Clang dropped may have been barriers.
  bool has_errors(const FunctionDecl& function) const {
    const SourceManager& sources = ast_.getSourceManager();
    const CharSourceRange range = sources.getExpansionRange(function.getBody()->getSourceRange());
    return llvm::any_of(parsed_.problems, [&](const frontend::Problem& problem) {
      const SourceLocation at = sources.getExpansionLoc(problem.at);
      return range.getBegin() <= at && at <= range.getEnd();
    });
  }

  Value run_function(const FunctionDecl& function, const Value& self, llvm::ArrayRef<Value> arguments = {}) {
    if (has_errors(function)) give_up();
    // In a lambda, `this` is that of the function around it.
    const auto* method = dyn_cast<CXXMethodDecl>(&function);
    const bool is_lambda = method && method->getParent()->isLambda();
    frames_.push_back({&function, is_lambda ? math_.unknown(by_lane) : self, guards_.size()});
    for (const auto& [parameter, argument] : llvm::zip(function.parameters(), arguments))
      set_local(parameter, argument);
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
      for (const CXXCtorInitializer* initialiser : constructor->inits()) {
        const FieldDecl* field =
            constructor->getParent()->isInvalidDecl() ? nullptr : initialiser->getMember();
        store(*initialiser->getInit(),
              field ? address_of(*field, self) : math_.apply(BO_Add, self, math_.unknown(by_block)),
              evaluate(initialiser->getInit()), field);
      }
    with_target(Target::Kind::after_return, [&] { run(function.getBody()); });
    const Value result = state_.locals.lookup_or(&function, math_.unknown(by_lane));
    state_.locals.erase(&function);
    drop_locals(0);
    frames_.pop_back();
    return result;
  }

  llvm::SmallVector<Value, 4> evaluate_all(llvm::ArrayRef<const Expr*> arguments) {
    llvm::SmallVector<Value, 4> values;
    for (const Expr* argument : arguments) values.push_back(evaluate(argument));
    return values;
  }

  Value construct(const CXXConstructExpr& made) {
    const llvm::ArrayRef<const Expr*> arguments(made.getArgs(), made.getNumArgs());
    const auto values = evaluate_all(arguments);
    const FunctionDecl* definition = followed_definition(made.getConstructor());
    if (!definition) {
      // The objects of libraries such as CUB know their thread.
      const bool is_plain =
          made.getConstructor()->isTrivial() ||
          made.getConstructor()->getParent()->getDeclContext()->getRedeclContext()->isTranslationUnit();
      return call_unseen(arguments, values, is_plain ? by_block : by_lane);
    }
    run_function(*definition, temporary(made, math_.unknown(by_block)), values);
    return state_.locals.lookup(&made);
  }

  // The result, and whatever is written through the arguments, vary as all the arguments do.
  Value call_unseen(llvm::ArrayRef<const Expr*> arguments, llvm::ArrayRef<Value> values, Varies least) {
    Varies varies = least;
    for (const auto& [argument, value] : llvm::zip(arguments, values)) {
      const bool is_read = value.local || (argument->isGLValue() && argument->getType().isConstQualified());
      varies = std::max(varies, math_.varies(is_read ? load(*argument, value) : value));
    }
    for (const auto& [argument, value] : llvm::zip(arguments, values))
      if (const QualType type =
              argument->isGLValue() ? argument->getType() : argument->getType()->getPointeeType();
          value.local && !type.isNull() && !type.isConstQualified())
        store(*argument, value, math_.unknown(varies));
    return math_.unknown(varies);
  }

  Value evaluate_call(const CallExpr& call) {
    const FunctionDecl* callee = call.getDirectCallee();
    llvm::SmallVector<const Expr*, 4> arguments(call.arguments());
    if (const auto* member = dyn_cast<CXXMemberCallExpr>(&call);
        member && member->getImplicitObjectArgument())
      arguments.insert(arguments.begin(), member->getImplicitObjectArgument());
    const auto values = evaluate_all(arguments);
    if (!is_running()) return {};
    note_convergence(call);
    if (const FunctionDecl* definition = followed_definition(callee)) {
      const bool has_object = values.size() > definition->getNumParams() && isa<CXXMethodDecl>(definition);
      return run_function(*definition, has_object ? values.front() : Value(),
                          llvm::ArrayRef(values).drop_front(has_object));
    }
    if (callee && callee->getOverloadedOperator() == OO_Equal && values.size() == 2) {
      store(*arguments[0], values[0], contents(*arguments[1], values[1]));
      return values[0];
    }
    if (callee && callee->isConstexpr())
      if (const auto constant = constant_of(call)) return *constant;
    const Value result =
        call_library(call, callee ? classify(*callee, parsed_) : Intrinsic::opaque, arguments, values);
    return call.isGLValue() ? temporary(call, result) : result;
  }

  Value call_library(const CallExpr& call, Intrinsic kind, llvm::ArrayRef<const Expr*> arguments,
                     llvm::ArrayRef<Value> values) {
    const FunctionDecl* callee = call.getDirectCallee();
    const llvm::StringRef name = callee && callee->getIdentifier() ? callee->getName() : "";
    if (kind == Intrinsic::barrier || kind == Intrinsic::warp_sync) {
      const auto mask = kind == Intrinsic::barrier ? std::nullopt
                        : values.empty()           ? UINT32_MAX
                                                   : values.front().as_constant();
      trace_.synchronisations.push_back(
          {&call, step_, kind == Intrinsic::barrier, mask, state_.active, all_guards()});
      if (takes_whole_block(call)) departures_.gather({&call, step_}, trace_.synchronisations.back().guards);
      ++events_;
    }
    if (kind != Intrinsic::pure && kind != Intrinsic::per_thread)
      memory_.synchronise(state_.active, kind == Intrinsic::barrier || kind == Intrinsic::opaque);
    if (kind == Intrinsic::barrier && name.starts_with("__syncthreads")) return math_.unknown(by_block);
    if (kind == Intrinsic::warp_sync || kind == Intrinsic::legacy_warp)
      return warp_result(name, values.drop_front(kind == Intrinsic::warp_sync && !values.empty()));
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
    if (name == "thread_rank" && method && method->getParent()->getName() == "thread_block") return rank_;
    if (name == "__popc" && values.size() == 1) return data(math_.varies(values[0]));
    if (name.starts_with("atomic") && !values.empty() && values[0].shared && !is_waiting_)
      memory_.read(values[0], state_.active, {arguments[0], step_});
    if (kind == Intrinsic::pure)
      if (const auto known = integer_function(name, call, values)) return *known;
    return call_unseen(arguments, values, kind == Intrinsic::pure ? by_block : by_lane);
  }

  Value warp_result(llvm::StringRef name, llvm::ArrayRef<Value> operands) {
    if (!name.starts_with("__shfl") || operands.size() < 2)
      return math_.unknown(name.starts_with("__match") ? by_lane : by_warp);
    const bool broadcasts = (name == "__shfl" || name == "__shfl_sync") &&
                            math_.varies(operands[1]) != by_lane &&
                            (operands.size() < 3 || operands[2].as_constant() == kWarpSize);
    return math_.unknown(broadcasts ? by_warp : math_.varies(operands[0]));
  }

  std::optional<Value> integer_function(llvm::StringRef name, const CallExpr& call,
                                        llvm::ArrayRef<Value> values) {
    if (!is_integer(call.getType())) return std::nullopt;
    if (values.size() == 2 && name.ends_with("mul24")) return math_.apply(BO_Mul, values[0], values[1]);
    if (values.size() == 2 && (name == "min" || name == "max") && values[0].is_known() &&
        values[1].is_known())
      return math_.each([&](size_t thread) {
        return name == "min" ? std::min(values[0].at(thread), values[1].at(thread))
                             : std::max(values[0].at(thread), values[1].at(thread));
      });
    if (values.size() == 2 && name == "__builtin_expect") return values[0];
    if (!ast_.getLangOpts().OpenCL || values.size() != 1) return std::nullopt;
    const auto axis = static_cast<size_t>(values[0].as_constant().value_or(3));
    if (axis >= 3) return name.ends_with("al_id") ? std::optional(math_.unknown(by_lane)) : std::nullopt;
    Value size{request_.block[axis]};
    if (name == "get_local_id") return thread_index_[axis];
    if (name == "get_local_size") return size;
    if (name == "get_group_id") return block_index_[axis];
    if (name == "get_global_id")
      return math_.apply(BO_Add, math_.apply(BO_Mul, block_index_[axis], size), thread_index_[axis]);
    if (name == "get_global_size") return math_.apply(BO_Mul, math_.unknown(by_block), size);
    return std::nullopt;
  }

  const TraceRequest& request_;
  const frontend::Parsed& parsed_;
  const ASTContext& ast_;
  int fuel_;
  Trace trace_;
  State state_;
  ThreadArithmetic math_;
  SharedMemory memory_;
  Departures departures_;
  Value rank_;
  std::array<Value, 3> thread_index_;
  std::array<Value, 3> block_index_;
  std::vector<Guard> guards_;
  std::deque<Target> targets_;
  std::deque<Frame> frames_;
  std::unordered_map<uint64_t, std::vector<Member>> members_;  // by the unknown that stands for the whole
  int step_ = -1;
  int branch_start_ = 0;  // the first step of the innermost side of a branch
  int depth_ = 0;
  size_t events_ = 0;  // accesses to shared memory, and synchronisations
  bool is_waiting_ = false;
};

}  // namespace

Trace trace_threads(const TraceRequest& request, const frontend::Parsed& parsed) {
  return Tracer(request, parsed).run();
}

}  // namespace kernfit::analysis
