#include "rules/precision/flows.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "base/error.h"
#include "rules/precision/aliases.h"
#include "rules/precision/definitions.h"
#include "rules/precision/later_launches.h"
#include "rules/precision/reads.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using numerics::Demand, numerics::Op, numerics::Range;

constexpr size_t kMostCallDepth = 8;
constexpr unsigned kObject = 1U << 16;  // in place of an argument's index
constexpr const char* kKeepsDigits = "the sum or difference on {0} keeps at least 1% of its largest term";
constexpr const char* kUnreadUse = "its last digits do not matter in the code that {0} runs";
constexpr const char* kClearOfEdge = "the argument on {0} stays clear of the edge of its function's domain";
constexpr const char* kSmallExponent = "the terms of the exponent on {0} stay below 100";

bool is_real(QualType type) {
  const auto* vector = type->getAs<VectorType>();
  return (vector ? vector->getElementType() : type)->isRealFloatingType() || is_narrow_float(type);
}

bool is_whole(QualType type) {
  const auto* vector = type->getAs<VectorType>();
  return (vector ? vector->getElementType() : type)->isIntegralOrEnumerationType();
}

// The library's name for a function, without the marks of its precision and its speed.
llvm::StringRef plain_name(const CallExpr& call, const frontend::Parsed& parsed) {
  llvm::StringRef name = library_callee(call, parsed).ltrim('_');
  static_cast<void>(name.consume_front("native_") || name.consume_front("half_"));
  return name;
}

// What __expf, __fsub_rn, __hadd and their kin compute. `name` is their plain name.
std::optional<Computation> intrinsic_computation(const CallExpr& call, llvm::StringRef name) {
  constexpr std::pair<llvm::StringLiteral, Op> kOperators[] = {
      {"add", Op::add}, {"sub", Op::subtract}, {"mul", Op::multiply}, {"div", Op::divide}, {"fma", Op::fma}};
  std::optional<Op> op = numerics::find_function(name);
  if (!op) op = numerics::find_function(name.drop_front(!name.empty()).split('_').first);
  for (const auto& [word, meaning] : kOperators)
    if (!op && name.take_front(word.size() + 1).contains(word)) op = meaning;
  if (!op || numerics::is_discontinuous(*op) || numerics::operation(*op).arity != call.getNumArgs() ||
      !is_real(call.getType()))
    return std::nullopt;
  return Computation{*op, llvm::SmallVector<const Expr*, 3>(call.arguments()), call.getType()};
}

// Whether a value is written with a minus sign, which makes a sum with it a difference.
bool is_negated(const Expr& value, const Body& body, int levels = 8) {
  const Expr& core = core_of(*value.IgnoreParenCasts());
  if (const auto known = constant_value(core, body)) return *known < 0;
  if (levels == 0) return false;
  const auto negated = [&](const Expr* part) { return is_negated(*part, body, levels - 1); };
  if (const VarDecl* variable = variable_of(core); variable && body.owns(*variable))
    return (!isa<ParmVarDecl>(variable) && variable->hasInit() && negated(variable->getInit())) ||
           llvm::any_of(body.uses(*variable).assignments, [&](const BinaryOperator* assignment) {
             return levels > 4 && llvm::is_contained({BO_Assign, BO_MulAssign}, assignment->getOpcode()) &&
                    is_negated(*assignment->getRHS(), body, 2);
           });
  const auto computation = computation_of(core, body.parsed());
  if (!computation || (computation->op != Op::negate && !is_product(computation->op))) return false;
  return (llvm::count_if(computation->operands, negated) + (computation->op == Op::negate)) % 2 == 1;
}

bool may_lose_digits(Op op, const Range& left, const Range& right) {
  return may_cancel(op, left, right) &&
         numerics::range_of(op, {left, right}).min_magnitude() <=
             numerics::kLeastRemainder * std::min(left.max_magnitude(), right.max_magnitude());
}

// What a function makes of an error in its argument.
Stage stage_through(Op op, Stage stage) {
  using numerics::Family;
  const Family family = numerics::operation(op).family;
  // An exponential is no nearer to zero for having a difference in its argument.
  if (op == Op::exp || op == Op::exp2 || op == Op::exp10)
    return std::clamp(stage, Stage::scaled, Stage::added);
  const bool has_zeros = family == Family::periodic || op == Op::log || op == Op::log2 || op == Op::log10;
  return std::max(stage, has_zeros ? Stage::added : op == Op::select ? Stage::copied : Stage::scaled);
}

class Stepper {
 public:
  explicit Stepper(Trail& trail)
      : trail_(trail), root_(trail.root), body_(trail.body), inputs_(trail.inputs) {}

  Step start() && {
    const bool is_truth =
        trail_.site.sink == Site::Sink::comparison || trail_.site.sink == Site::Sink::integer;
    const Flow start{&root_, &body_, is_truth ? Stage::compared : Stage::copied};
    if (const auto* compound = dyn_cast<CompoundAssignOperator>(&root_))
      store(start, *compound->getLHS(), *compound);
    go_to(start);
    return std::move(step_);
  }

  Step from(const Flow& flow) && {
    flow.expr ? advance(flow) : enter_later_launches(flow);
    return std::move(step_);
  }

  Step give_up(const Flow& flow) && {
    demand_exact("goes through more code than can be followed", flow);
    return std::move(step_);
  }

 private:
  void go_to(Flow flow) { step_.next.push_back(std::move(flow)); }

  // False if the value has gone this way already.
  bool pass(Outlet outlet) {
    const bool is_new = trail_.passed.insert(outlet).second;
    step_.is_reusable &= !is_new;
    step_.passed.push_back(outlet);
    return is_new;
  }

  void demand_exact(llvm::StringRef use, const Flow& flow) {
    if (result_.demand == Demand::exact) return;
    if (flow.is_possible_only) return step_.assumptions.push_back({kPossibleUse, flow.expr});
    result_.demand = Demand::exact;
    result_.use = use;
    step_.exact_use = flow.expr;
  }

  void assume(const char* text, const Flow& flow, bool only_if_cancelled = false) {
    if (!flow.in_later_launch) step_.assumptions.push_back({text, flow.expr, only_if_cancelled});
  }
  void assume_if_cancelled(const char* text, const Flow& flow) {
    assume(text, flow, /*only_if_cancelled=*/true);
  }

  const numerics::Input& describe(const Expr& value, const Flow& flow) const {
    return inputs_.describe(core_of(value), *flow.body);
  }

  Range range_of(const Expr& value, const Flow& flow) const {
    const numerics::Input& input = describe(value, flow);
    return input.stated.value_or(input.range);
  }

  // Takes the value one node up.
  void advance(const Flow& flow) {
    const Body& body = *flow.body;
    if (const VarDecl* variable = body.initialised_by(*flow.expr))
      return define(flow, *variable, *body.declaration(*variable));
    const Stmt* user = body.parent(*flow.expr);
    if (!user) return initialise_member(flow);
    if (isa<AsmStmt>(user) && flow.stage != Stage::compared) return assume(kUnreadUse, flow);
    if (isa<ReturnStmt>(user)) return give_back(flow);
    const auto* expr = dyn_cast<Expr>(user);
    if (!expr) return control(flow, *user);
    if (isa<UnaryExprOrTypeTraitExpr>(expr)) return;
    if (expr == &root_) {
      step_.is_reusable = false;
      return flow.stage == Stage::compared ? void() : demand_exact("feeds its own next iteration", flow);
    }
    if (is_assignment(*expr)) return assign(flow, *expr);
    if (wrapped(*expr)) return go_to(flow.at(*expr));
    const auto* call = dyn_cast<CallExpr>(expr);
    if (call && enter(flow, *call)) return;
    if (const auto* construction = dyn_cast<CXXConstructExpr>(expr)) construct(flow, *construction);
    if (flow.stage == Stage::compared) return go_to(flow.at(*expr));
    if (call) store_through_pointers(flow, *call);
    if (!is_real(flow.expr->getType())) return access(flow, *expr);
    if (const auto computation = computation_of(*expr, body.parsed()))
      return compute(flow, *expr, *computation);
    if (call) return pass_to_library(flow, *call);
    if (isa<CastExpr>(expr) && expr->getType()->isBooleanType()) return compare_with_zero(flow, *expr);
    if (isa<CastExpr>(expr) && is_whole(expr->getType())) return truncate(flow);
    go_to(flow.at(*expr));
  }

  void truncate(const Flow& flow) {
    result_.is_truncated =
        flow.stage == Stage::copied && !flow.is_possible_only && result_.demand != Demand::exact;
    demand_exact("becomes an integer", flow);
  }

  void control(const Flow& flow, const Stmt& user) {
    const Body& body = *flow.body;
    const auto* branch = dyn_cast<IfStmt>(&user);
    const auto* counted = dyn_cast<ForStmt>(&user);
    const auto* loop = dyn_cast<WhileStmt>(&user);
    const auto* repeat = dyn_cast<DoStmt>(&user);
    if ((counted && counted->getCond() == flow.expr) || (loop && loop->getCond() == flow.expr) ||
        (repeat && repeat->getCond() == flow.expr))
      return demand_exact("decides when a loop ends", flow);
    if (!branch || branch->getCond() != flow.expr) return;
    const bool in_loop = !loops_around(*branch, body).empty();
    for (const Stmt* arm : {branch->getThen(), branch->getElse()})
      walk(arm, [&](const Stmt& stmt) {
        if (in_loop && isa<BreakStmt, ReturnStmt, GotoStmt>(stmt))
          demand_exact("decides when a loop ends", flow);
        // A flag that the branch sets may end a loop later.
        const auto* set = dyn_cast<BinaryOperator>(&stmt);
        if (set && set->getOpcode() == BO_Assign && is_whole(set->getType()))
          store(flow.at(*set), *set->getLHS(), *set);
        if (isa<ReturnStmt>(stmt) && is_whole(body.function().getReturnType())) give_back(flow);
        return !is_loop(stmt) && !isa<SwitchStmt, LambdaExpr>(stmt);
      });
  }

  void assign(const Flow& flow, const Expr& assignment) {
    const auto* call = dyn_cast<CXXOperatorCallExpr>(&assignment);
    const auto* binary = dyn_cast<BinaryOperator>(&assignment);
    const Expr& place = call ? *call->getArg(0) : *binary->getLHS();
    const bool is_plain = call ? call->getOperator() == OO_Equal : binary->getOpcode() == BO_Assign;
    if (is_plain && flow.expr == &place) return;
    if (is_whole(place.getType()) && is_real(flow.expr->getType())) return truncate(flow);
    Flow result = flow.at(assignment, is_plain ? Stage::copied : Stage::scaled);
    if (const auto computation =
            flow.stage == Stage::compared ? std::nullopt : computation_of(assignment, flow.body->parsed()))
      result.stage = stage_after(flow, *computation);
    store(result, place, assignment);
    go_to(result);
  }

  void go_to_reads(const Flow& flow, const VarDecl& variable) {
    for (const Expr* read : reads_of(variable, *flow.body).all()) go_to(flow.at(*read));
  }

  void define(const Flow& flow, const VarDecl& variable, const Stmt& definition) {
    const Body& body = *flow.body;
    if (flow.stage != Stage::compared && is_used_in_skipped_code(variable, body))
      demand_exact(
          formatted("is kept in '{0}', which code that this build leaves out also uses", variable.getName()),
          flow);
    const Expr* element = flow.stage == Stage::compared ? nullptr : flow.stored_in;
    reads_of(variable, body).reached_by(definition, element, [&](const Expr& read, Reach reach) {
      Flow next = flow.at(read);
      next.came_round = reach == Reach::next_iteration || (flow.came_round && !is_real(flow.expr->getType()));
      go_to(std::move(next));
    });
  }

  void store(Flow flow, const Expr& place, const Expr& assignment) {
    const Body& body = *flow.body;
    const VarDecl* base = base_of(place);
    if (!variable_of(place)) flow.stored_in = place.IgnoreParenImpCasts();
    if (base && flow.stage != Stage::compared && (!body.owns(*base) || base->getType()->isPointerType())) {
      const auto is_read = [&](const Expr* read) { return body.precedes(*read, assignment); };
      const auto reads_base = [&](const Stmt& part) {
        return isa<DeclRefExpr>(part) && variable_of(cast<Expr>(part)) == base;
      };
      const auto* binary = dyn_cast<BinaryOperator>(&assignment);
      result_.updates_in_place |=
          llvm::any_of(body.uses(*base).reads, is_read) ||
          (binary && (binary->isCompoundAssignmentOp() || contains(binary->getRHS(), reads_base)));
    }
    if (!base) return store_in_member(flow, place, assignment);
    if (base->getType()->isPointerType() && !flow.stored_in) return define(flow, *base, assignment);
    for (const VarDecl* alias : aliases_of(*base, body)) {
      define(flow, *alias, assignment);
      if (alias->hasGlobalStorage() && !alias->isStaticLocal()) store_in_global(flow, *alias);
      if (const auto* parameter = dyn_cast<ParmVarDecl>(alias)) store_in_argument(flow, *parameter);
    }
  }

  void store_in_global(Flow flow, const VarDecl& global) {
    if (!pass({&global, 0})) return;
    flow.calls.clear();
    flow.is_possible_only |= flow.stored_in && !has_constant_index(*flow.stored_in);
    const Body* home = flow.body;
    for (const Body* user : device_code_using(global, body_.unit())) {
      flow.body = user;
      if (user != home) go_to_reads(flow, global);
    }
  }

  void store_in_argument(const Flow& flow, const ParmVarDecl& parameter) {
    const QualType type = parameter.getType();
    if (!type->isReferenceType() && !type->isPointerType()) return;
    if (frontend::is_kernel(flow.body->function()) && flow.stage != Stage::compared)
      store_for_later_launches(flow, parameter);
    for_each_caller(flow, [&](const Flow& outside, const CallExpr& call) {
      const unsigned index = parameter.getFunctionScopeIndex() + has_object_argument(call);
      if (index >= call.getNumArgs() || !pass({&call, index})) return;
      Flow passed = outside;
      passed.is_possible_only |= flow.stored_in && !has_constant_index(*flow.stored_in);
      store_through(passed, *call.getArg(index), call);
    });
  }

  void store_for_later_launches(Flow flow, const ParmVarDecl& parameter) {
    if (!pass({&parameter, 0})) return;
    flow.is_possible_only = flow.in_later_launch = true;
    flow.expr = flow.stored_in = nullptr;
    flow.left_in = &parameter;
    go_to(std::move(flow));
  }

  // Follows an array into the kernels that a host function goes on to give it to.
  void enter_later_launches(Flow flow) {
    for (const auto& [kernel, reader] : later_readers(*std::exchange(flow.left_in, nullptr), *flow.body)) {
      flow.body = kernel;
      go_to_reads(flow, *reader);
    }
  }

  bool has_constant_index(const Expr& place) const {
    const auto* element = dyn_cast<ArraySubscriptExpr>(&place);
    return !element || element->getIdx()->isIntegerConstantExpr(body_.ast());
  }

  // Atomics, memcpy, sincosf and the like write what they are given through their other pointers.
  void store_through_pointers(const Flow& flow, const CallExpr& call) {
    for (const auto [index, argument] : llvm::enumerate(call.arguments())) {
      const QualType target = argument->getType()->getPointeeType();
      if (argument != flow.expr && !target.isNull() && !target.isConstQualified() && pass({&call, index}))
        store_through(flow, *argument, call);
    }
  }

  void store_through(Flow flow, const Expr& argument, const CallExpr& call) {
    const auto* address = dyn_cast<UnaryOperator>(argument.IgnoreParenCasts());
    const Expr& place = address && address->getOpcode() == UO_AddrOf ? *address->getSubExpr() : argument;
    if (is_real(place.getType()))
      flow.stored_in = nullptr;
    else if (!flow.stored_in)
      flow.stored_in = &place;
    store(flow, place, call);
  }

  void store_in_member(const Flow& flow, const Expr& place, const Expr& assignment) {
    const Body& body = *flow.body;
    const bool in_loop = !loops_around(assignment, body).empty();
    for (const MemberExpr* member : own_members(name_of(place), body)) {
      if (!in_loop && !body.precedes(assignment, *member)) continue;
      Flow next = flow.at(*member);
      next.came_round = !body.precedes(assignment, *member);
      if (is_real(member->getType())) next.stored_in = nullptr;
      go_to(std::move(next));
    }
    for_each_caller(flow, [&](const Flow& outside, const CallExpr& call) {
      const auto* method = dyn_cast<CXXMemberCallExpr>(&call);
      const Expr* object = method                      ? method->getImplicitObjectArgument()
                           : has_object_argument(call) ? call.getArg(0)
                                                       : nullptr;
      if (object && base_of(*object) && pass({&call, kObject})) store(outside, *object, call);
    });
  }

  // From an aggregate or a pointer towards the value inside or behind it.
  void access(const Flow& flow, const Expr& user) {
    const auto* member = dyn_cast<MemberExpr>(&user);
    const auto* field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    const bool overlays = field && field->getParent()->isUnion();
    if (is_whole(user.getType()->getBaseElementTypeUnsafe()->getCanonicalTypeInternal()))
      return overlays ? demand_exact("has its bits read as an integer", flow) : void();
    const QualType from = flow.expr->getType()->getPointeeType();
    const QualType to = user.getType()->getPointeeType();
    if (isa<ExplicitCastExpr>(user) && !from.isNull() && !to.isNull() && is_real(from) && is_whole(to) &&
        isa_and_nonnull<UnaryOperator>(user_of(user, *flow.body)))
      return demand_exact("has its bits read as an integer", flow);
    Flow next = flow.at(user);
    if (is_real(user.getType()) && flow.stored_in) {
      const auto* stored_member = dyn_cast<MemberExpr>(flow.stored_in);
      if (member && !overlays && stored_member && member->getMemberDecl() != stored_member->getMemberDecl())
        return;
      if (is_another_element(*flow.stored_in, user, flow.came_round, *flow.body)) return;
      next.stored_in = nullptr;
    }
    go_to(next);
  }

  static bool has_object_argument(const CallExpr& call) {
    return isa<CXXOperatorCallExpr>(call) && isa_and_nonnull<CXXMethodDecl>(call.getDirectCallee());
  }

  // Follows an argument into a function of the project. False for any other function.
  bool enter(const Flow& flow, const CallExpr& call) {
    if (const FunctionDecl* callee = call.getDirectCallee(); !is_indirect(call))
      return enter(flow, call, callee && callee->getDefinition() ? callee->getDefinition() : callee);
    for (const frontend::Function& function : body_.parsed().functions)
      if (function.device && !function.decl->isDependentContext() &&
          may_call_indirectly(call, *function.decl))
        enter(flow, call, function.decl);
    return false;
  }

  bool enter(const Flow& flow, const CallExpr& call, const FunctionDecl* callee) {
    if (!callee || !body_.parsed().in_project(callee->getLocation())) return false;
    if (!callee->getBody() || flow.calls.size() >= kMostCallDepth) {
      if (!callee->isImplicit() && !callee->isDefaulted() && !computation_of(call, body_.parsed()))
        assume(kUnreadUse, flow);
      return false;
    }
    const Body& inside = body_.unit().body(*callee);
    Flow entered = flow;
    entered.body = &inside;
    entered.came_round = false;
    entered.calls.emplace_back(&call, flow.body);
    const size_t position = llvm::find(call.arguments(), flow.expr) - call.arg_begin();
    if (position == call.getNumArgs() || (position == 0 && has_object_argument(call))) {
      walk(callee->getBody(), [&](const Stmt& stmt) {
        if (const auto* object = dyn_cast<CXXThisExpr>(&stmt)) go_to(entered.at(*object));
        return true;
      });
      return true;
    }
    const size_t index = position - has_object_argument(call);
    if (index >= callee->getNumParams()) return false;
    go_to_reads(entered, *callee->getParamDecl(index));
    return true;
  }

  // The new object holds the value as a whole, so here only the constructor's own uses of it matter.
  void construct(Flow flow, const CXXConstructExpr& construction) {
    const FunctionDecl* constructor = construction.getConstructor()->getDefinition();
    const size_t index = llvm::find(construction.arguments(), flow.expr) - construction.arguments().begin();
    if (!constructor || !constructor->getBody() || constructor->isDefaulted() ||
        !body_.parsed().in_project(constructor->getLocation()) || index >= constructor->getNumParams())
      return;
    flow.body = &body_.unit().body(*constructor);
    flow.calls.clear();
    go_to_reads(flow, *constructor->getParamDecl(index));
  }

  void initialise_member(const Flow& flow) {
    const auto* constructor = dyn_cast<CXXConstructorDecl>(&flow.body->function());
    if (!constructor) return;
    for (const CXXCtorInitializer* initialiser : constructor->inits())
      for (const Stmt* code :
           initialiser->getInit() == flow.expr ? code_of(*constructor) : llvm::SmallVector<Stmt*, 1>())
        walk(code, [&](const Stmt& stmt) {
          const auto* member = dyn_cast<MemberExpr>(&stmt);
          if (member && member->getMemberDecl() == initialiser->getAnyMember()) go_to(flow.at(*member));
          return true;
        });
  }

  void for_each_caller(const Flow& flow, llvm::function_ref<void(const Flow&, const CallExpr&)> visit) {
    Flow outside = flow;
    if (!flow.calls.empty()) {
      const auto [call, caller] = outside.calls.pop_back_val();
      outside.body = caller;
      return visit(outside.at(*call), *call);
    }
    const FunctionDecl& function = flow.body->function();
    if (!frontend::is_kernel(function) &&
        (inputs_.is_linked(function) || is_named_in_skipped_code(*flow.body)))
      assume("its last digits do not matter to code elsewhere that takes it from {0}", flow);
    std::vector<UnitIndex::Call> uses = body_.unit().calls_of(flow.body->function());
    for (const UnitIndex::Call& use : inputs_.indirect_calls(body_.parsed()))
      if (may_call_indirectly(*use.call, flow.body->function())) uses.push_back(use);
    for (const UnitIndex::Call& use : uses) {
      outside.body = &body_.unit().body(*use.caller);
      visit(outside.at(*use.call), *use.call);
    }
  }

  void give_back(const Flow& flow) {
    for_each_caller(flow, [&](const Flow& outside, const CallExpr&) { go_to(outside); });
  }

  void pass_to_library(const Flow& flow, const CallExpr& call) {
    const llvm::StringRef name = plain_name(call, body_.parsed());
    const bool is_first = call.getNumArgs() > 0 && call.getArg(0) == flow.expr;
    if (name.starts_with("tex") || name.starts_with("read_image"))
      return assume("a coordinate on the border of two texels may fall either way on {0}", flow);
    if (name.starts_with("sincos") && is_first) return check_angle(flow, name.contains("pi"));
    if (name == "modff" || name == "modf" || name == "fract" || name.starts_with("remquo"))
      return truncate(flow);
    if (name.contains("inv") || name.contains("gamma")) assume(kClearOfEdge, flow);
    if (name.starts_with("frcp") || name == "recip") check_zero(flow, true);
    if (const auto computation = intrinsic_computation(call, name))
      return go_through(flow, call, *computation);
    const bool converts = name.contains("2int") || name.contains("2uint") || name.contains("2ll") ||
                          name.contains("2ull") || name.contains("round") || name.contains("rint") ||
                          name.starts_with("convert_") || name.starts_with("ilogb");
    if (!is_whole(call.getType())) return go_to(flow.at(call, Stage::scaled));
    if (converts) return truncate(flow);
    if (name == "signbit") return compare_with_zero(flow, call);
    // An atomic or a shuffle only carries the bits.
    const auto* carrier = dyn_cast_or_null<CallExpr>(user_of(call, *flow.body));
    if ((name.contains("_as_") || name.starts_with("as_")) &&
        (!carrier || library_callee(*carrier, body_.parsed()).empty()))
      demand_exact("has its bits read as an integer", flow);
  }

  void compare_with_zero(const Flow& flow, const Expr& comparison) {
    constexpr const char* kEitherWay =
        "the comparison on {0} may go either way where its sides are that close";
    result_.minds_sign = true;
    assume(kEitherWay, flow, /*only_if_cancelled=*/flow.stage <= Stage::scaled);
    go_to(flow.at(comparison, Stage::compared));
  }

  // `a < b ? a : b` and `if (a < b) a = b;` give the same result whichever way a close comparison goes.
  static bool is_clamp(const Expr& comparison, const Computation& computation, const Body& body) {
    const Stmt* user = user_of(comparison, body);
    if (const auto* choice = dyn_cast_or_null<ConditionalOperator>(user))
      return is_extremum(*choice, body.ast());
    const auto* branch = dyn_cast_or_null<IfStmt>(user);
    const Stmt* action = branch ? branch->getThen() : nullptr;
    if (const auto* block = dyn_cast_or_null<CompoundStmt>(action); block && block->size() == 1)
      action = block->body_front();
    const auto* assignment = dyn_cast_or_null<BinaryOperator>(action);
    const auto sets = [&](const Expr& place, const Expr& limit) {
      const auto value = constant_value(limit, body);
      return alike(*assignment->getLHS(), place, body.ast()) &&
             (alike(*assignment->getRHS(), limit, body.ast()) ||
              (value && value == constant_value(*assignment->getRHS(), body)));
    };
    return assignment && assignment->getOpcode() == BO_Assign &&
           (sets(*computation.operands[0], *computation.operands[1]) ||
            sets(*computation.operands[1], *computation.operands[0]));
  }

  void compare(const Flow& flow, const Expr& comparison, const Computation& computation) {
    const Expr& other = *computation.operands[computation.operands[0] == flow.expr];
    const bool is_equality = computation.op == Op::equal || computation.op == Op::not_equal;
    if (!is_equality && is_clamp(comparison, computation, *flow.body)) return;
    if (constant_value(other, *flow.body) == 0.0 && (!is_equality || flow.stage <= Stage::scaled))
      return compare_with_zero(flow, comparison);
    if (is_equality) return demand_exact("is tested for equality", flow);
    compare_with_zero(flow.at(*flow.expr, Stage::added), comparison);
  }

  // For a divisor or a logarithm, which have a pole at zero, or for a root, whose domain ends there.
  void check_zero(const Flow& flow, bool is_pole) {
    const Range range = range_of(*flow.expr, flow);
    if (range.min_magnitude() > 0 || (!is_pole && range.low >= 0)) return;
    if (flow.stage <= Stage::scaled)
      result_.demand = std::max(result_.demand, flow.in_later_launch ? Demand::bounded : Demand::relative);
    else if (flow.stage == Stage::subtracted && range.low < 0)
      demand_exact("reaches a pole or the edge of a function's domain", flow);
    else
      assume("the divisor, root or logarithm on {0} stays clear of zero", flow);
  }

  void check_angle(const Flow& flow, bool in_half_turns) {
    const numerics::Input& angle = describe(*flow.expr, flow);
    if (angle.stated.value_or(angle.range).max_magnitude() * (in_half_turns ? 4 : 1) <=
        numerics::kLargestArgument)
      return;
    step_.is_reusable = false;
    // In a function that the value was passed to, only the site shows what it was computed from.
    if ((flow.body == &body_ ? angle : inputs_.describe(root_, body_)).growth <= 0) {
      assume("the angle on {0} stays within 100 radians", flow);
      return assume_if_cancelled("the terms of the angle on {0} are no larger", flow);
    }
    result_.is_growing_phase = !flow.is_possible_only && result_.demand != Demand::exact;
    demand_exact("is the angle of a sine or cosine", flow);
  }

  // The logarithm of a ratio is a difference.
  bool is_ratio_near_one(const Flow& flow) const {
    const Expr* value = &core_of(*flow.expr);
    if (const VarDecl* variable = variable_of(*value); variable && flow.body->only_value(*variable))
      value = &core_of(*flow.body->only_value(*variable));
    const auto ratio = computation_of(*value, body_.parsed());
    return ratio && ratio->op == Op::divide && !constant_value(*ratio->operands[1], *flow.body) &&
           range_of(*value, flow).contains(1);
  }

  void check_singularities(const Flow& flow, Op op, size_t operand, const Expr* exponent) {
    if (op == Op::tan && range_of(*flow.expr, flow).max_magnitude() > numerics::kLargestAcuteAngle)
      assume("the angle on {0} stays within 1.5 radians", flow);
    const numerics::Family family = numerics::operation(op).family;
    if (family == numerics::Family::periodic) return check_angle(flow, op == Op::sinpi || op == Op::cospi);
    // An error in an exponent is a relative error in the power.
    if (family == numerics::Family::exponential && flow.expr == exponent &&
        range_of(*flow.expr, flow).max_magnitude() > numerics::kLargestArgument)
      assume_if_cancelled(kSmallExponent, flow);
    switch (op) {
      case Op::divide:
        return operand == 1 ? check_zero(flow, true) : void();
      case Op::log:
      case Op::log2:
      case Op::log10:
        if (is_ratio_near_one(flow)) assume("the ratio on {0} stays 1% away from 1", flow);
        return check_zero(flow, true);
      case Op::log1p:
        if (range_of(*flow.expr, flow).low < numerics::kLeastRemainder - 1) assume(kClearOfEdge, flow);
        return;
      case Op::atan2:
        return assume_if_cancelled(kKeepsDigits, flow);
      case Op::rsqrt:
        return check_zero(flow, true);
      case Op::sqrt:
        return check_zero(flow, false);
      case Op::pow:
      case Op::powr: {
        if (operand != 0) return;
        if (range_of(*exponent, flow).max_magnitude() > numerics::kLargestArgument)
          assume(kSmallExponent, flow);
        const auto power = constant_value(*exponent, *flow.body);
        if (!(power > 0.0 && *power == std::floor(*power))) check_zero(flow, power < 0.0);
        return;
      }
      case Op::asin:
      case Op::acos:
      case Op::atanh:
      case Op::acosh: {
        const Range range = range_of(*flow.expr, flow);
        if (op == Op::acosh ? range.low < 1 : range.max_magnitude() > 1)
          demand_exact("reaches the edge of a function's domain", flow);
        return;
      }
      default:
        return;
    }
  }

  Stage stage_after(const Flow& flow, const Computation& computation) {
    const auto& operands = computation.operands;
    const size_t operand = llvm::find(operands, flow.expr) - operands.begin();
    check_singularities(flow, computation.op, operand, operands.back());
    const Op op = computation.op;
    // In `v *= gain`, an error in the gain is made again in each iteration.
    if (flow.came_round && (is_product(op) || (op == Op::fma && operand < 2)))
      assume("the loop around {0} does not compound its error", flow);
    if (is_sum(op) || llvm::is_contained({Op::fma, Op::mad, Op::fdim, Op::mix}, op))
      return std::max(flow.stage, stage_in_sum(flow, computation));
    const auto factor = is_product(op) ? constant_value(*operands[operand == 0], *flow.body) : std::nullopt;
    if (factor && flow.stage == Stage::copied &&
        numerics::is_magnification(op == Op::divide ? 1 / *factor : *factor)) {
      step_.is_reusable = false;
      if (trail_.site.term.is(Op::subtract)) assume_if_cancelled(kKeepsDigits, flow.at(root_));
    }
    return stage_through(op, flow.stage);
  }

  // A difference turns the last digits of its terms into its first ones, wherever they were computed. So does
  // a sum with a reference level. Any other sum cancels only by chance, as `amp * 0.7 + bias` does.
  Stage stage_in_sum(const Flow& flow, const Computation& sum) {
    const Body& body = *flow.body;
    const auto& operands = sum.operands;
    const auto negated = [&](const Expr* term) { return is_negated(*term, body); };
    const auto is_offset = [&](const Expr* term) {
      return numerics::is_large_offset(constant_value(*term, body).value_or(0));
    };
    const bool subtracts = sum.op == Op::subtract || sum.op == Op::fdim;
    const bool is_difference = subtracts || llvm::count_if(operands, negated) % 2 == 1;
    if ((is_difference || llvm::any_of(operands, is_offset)) &&
        (operands.size() > 2 || may_lose_digits(subtracts ? Op::subtract : Op::add,
                                                range_of(*operands[0], flow), range_of(*operands[1], flow))))
      assume(kKeepsDigits, flow);
    result_.is_added |= flow.stage == Stage::copied && !flow.in_later_launch;
    return is_difference ? Stage::subtracted : Stage::added;
  }

  void compute(const Flow& flow, const Expr& user, const Computation& computation) {
    if (numerics::is_comparison(computation.op)) return compare(flow, user, computation);
    const bool gives_sign = computation.op == Op::copysign && computation.operands[1] == flow.expr;
    if (computation.op == Op::sign || computation.op == Op::step || gives_sign)
      return compare_with_zero(flow, user);
    if (numerics::is_discontinuous(computation.op)) return truncate(flow);
    go_through(flow, user, computation);
  }

  void go_through(const Flow& flow, const Expr& user, const Computation& computation) {
    Flow next = flow.at(user);
    next.stage = stage_after(flow, computation);
    go_to(next);
  }

  Trail& trail_;
  const Expr& root_;
  const Body& body_;
  SharedAnalyses& inputs_;
  Step step_;
  Demands& result_ = step_.demands;
};

}  // namespace

Step first_step(Trail& trail) { return Stepper(trail).start(); }

Step step_from(const Flow& flow, Trail& trail) { return Stepper(trail).from(flow); }

Step last_step(const Flow& flow, Trail& trail) { return Stepper(trail).give_up(flow); }

}  // namespace kernfit::rules
