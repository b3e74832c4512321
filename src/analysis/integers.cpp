#include "analysis/integers.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kernfit::analysis {
namespace {

using namespace clang;
using llvm::APSInt;

constexpr int kMostNestedCalls = 3;
constexpr int kMostDepth = 200;
constexpr int kHostFuel = 2000;
constexpr int kMostRounds = 256;

bool is_integer_or_pointer(QualType type) {
  return !type.isNull() &&
         (type->isIntegralOrEnumerationType() || type->isPointerType() || type->isNullPtrType());
}

APSInt converted(const APSInt& value, QualType type, const ASTContext& ast) {
  if (type->isBooleanType()) return ast.MakeIntValue(!value.isZero(), type);
  return APSInt(value.extOrTrunc(ast.getIntWidth(type)), !type->isSignedIntegerOrEnumerationType());
}

// The operands have one type, but for a shift.
std::optional<APSInt> apply(BinaryOperatorKind operation, const APSInt& left, const APSInt& right) {
  if (BinaryOperator::isShiftOp(operation)) {
    if (right.uge(left.getBitWidth())) return std::nullopt;
    const auto bits = static_cast<unsigned>(right.getZExtValue());
    return operation == BO_Shl ? left << bits : left >> bits;
  }
  if (left.getBitWidth() != right.getBitWidth() || left.isSigned() != right.isSigned()) return std::nullopt;
  // clang-format off
  switch (operation) {
    case BO_EQ: return APSInt::get(left == right);
    case BO_NE: return APSInt::get(left != right);
    case BO_LT: return APSInt::get(left < right);
    case BO_GT: return APSInt::get(left > right);
    case BO_LE: return APSInt::get(left <= right);
    case BO_GE: return APSInt::get(left >= right);
    case BO_Add: return left + right;
    case BO_Sub: return left - right;
    case BO_Mul: return left * right;
    case BO_And: return left & right;
    case BO_Or: return left | right;
    case BO_Xor: return left ^ right;
    case BO_Div: return right.isZero() ? std::nullopt : std::optional(left / right);
    case BO_Rem: return right.isZero() ? std::nullopt : std::optional(left % right);
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<APSInt> apply(UnaryOperatorKind operation, const APSInt& value) {
  if (operation == UO_LNot) return APSInt::get(value.isZero());
  if (operation == UO_Minus) return -value;
  if (operation == UO_Not) return ~value;
  return operation == UO_Plus ? std::optional(value) : std::nullopt;
}

// The names after the variable in `config.blockDim.x`.
llvm::SmallVector<llvm::StringRef, 2> path_of(const Expr& place) {
  llvm::SmallVector<llvm::StringRef, 2> path;
  for (const Expr* part = place.IgnoreParenImpCasts(); const auto* member = dyn_cast<MemberExpr>(part);
       part = member->getBase()->IgnoreParenImpCasts())
    path.insert(path.begin(), name_of(*member));
  return path;
}

bool jumps(const Stmt* code) {
  return contains(code, [](const Stmt& part) { return isa<BreakStmt, ReturnStmt, GotoStmt>(part); });
}

// Whether a loop may come round between `source`, a declaration or a write, and a use inside it.
bool repeats_after(const Stmt& loop, const Stmt* source, const Body& body) {
  const auto* counted = dyn_cast<ForStmt>(&loop);
  return !source || !body.encloses(loop, *source) ||
         (counted && counted->getInit() && body.encloses(*counted->getInit(), *source));
}

}  // namespace

std::optional<bool> IntegerEvaluator::side_of(const Expr& condition) {
  if (const Value value = evaluate(&condition)) return !value->isZero();
  return decide ? decide(condition) : std::nullopt;
}

// Whether a statement has run by the time of a later `use`; or without one, by the end of the function.
std::optional<bool> IntegerEvaluator::runs_before(const Stmt& stmt, const Stmt* use, const Body& body) {
  std::vector<std::pair<const IfStmt*, bool>> branches;
  for (const Stmt* inner = &stmt; const Stmt* outer = body.parent(*inner); inner = outer) {
    const auto* test = dyn_cast<IfStmt>(outer);
    const bool is_arm = test && (inner == test->getThen() || inner == test->getElse());
    if (is_arm && use && body.encloses(*test, *use))
      return inner == test->getThen() ? std::optional(false) : std::nullopt;
    if (is_arm)
      branches.emplace_back(test, inner == test->getThen());
    else if (!isa<FullExpr, CompoundStmt>(outer) || isa_and_nonnull<SwitchStmt>(body.parent(*outer)))
      return std::nullopt;
    if (use && body.encloses(*outer, *use)) break;
  }
  for (const auto& [test, side] : llvm::reverse(branches)) {
    // A fallback is a guess at a size, and no ground for choosing a branch.
    const auto taken = fallback ? std::nullopt : side_of(*test->getCond());
    if (taken != side) return taken ? std::optional(false) : std::nullopt;
  }
  return true;
}

// The last write to a member before `use`: null for the initialiser, and nothing if it depends on the way
// taken.
std::optional<const Expr*> IntegerEvaluator::last_write(const Expr& use, const VarDecl& variable, Path member,
                                                        const Body& body) {
  std::vector<const Expr*> earlier, others;
  for (const Expr* write : body.uses(variable).writes) {
    const Expr* place = sides_of(*write).first;
    if (write == &use || (place && llvm::any_of(llvm::zip(path_of(*place), member), [](const auto& names) {
                            return std::get<0>(names) != std::get<1>(names);
                          })))
      continue;
    if (body.precedes(*write, use) && !place) return std::nullopt;
    (body.precedes(*write, use) ? earlier : others).push_back(write);
  }
  if (earlier.empty() && others.empty()) return nullptr;
  if (!body.parent(use) || body.jumps_back()) return std::nullopt;
  for (; !earlier.empty(); earlier.pop_back()) {
    const auto runs = runs_before(*earlier.back(), &use, body);
    if (!runs) return std::nullopt;
    if (*runs) break;
    others.push_back(earlier.back());
  }
  const Expr* last = earlier.empty() ? nullptr : earlier.back();
  const Stmt* source = last ? static_cast<const Stmt*>(last) : body.declaration(variable);
  for (const Stmt* outer = &use; outer && repeats_after(*outer, source, body); outer = body.parent(*outer))
    for (const Expr* write : others)
      if (isa<LambdaExpr>(outer) || (is_loop(*outer) && body.encloses(*outer, *write))) return std::nullopt;
  return last;
}

// In the body of `for (int t = 32; t <= 2048; t *= 2)` or of `for (int t : {32, 64})`.
IntegerEvaluator::Value IntegerEvaluator::fold_counter(const Expr& use, const VarDecl& variable,
                                                       const Body& body) {
  const Stmt* loop = body.declaration(variable) ? body.parent(*body.declaration(variable)) : nullptr;
  if (const auto* range = dyn_cast_or_null<CXXForRangeStmt>(loop); range && !body.uses(variable).changes()) {
    const Expr* values = range->getRangeInit()->IgnoreImplicit();
    if (const auto* braces = dyn_cast<CXXStdInitializerListExpr>(values)) values = braces->getSubExpr();
    if (const VarDecl* array = variable_of(*values);
        array && array->hasInit() && array->getType().isConstant(body.ast()))
      values = array->getInit();
    const auto* list = dyn_cast<InitListExpr>(values->IgnoreImplicit());
    const auto is_last =
        list && list->getNumInits() && !jumps(loop) ? decide(*range->getCond()) : std::nullopt;
    return is_last ? evaluate(*is_last ? list->inits().back() : list->inits().front()) : std::nullopt;
  }
  const auto* counted = dyn_cast_or_null<ForStmt>(loop);
  const auto* step = counted ? dyn_cast_or_null<CompoundAssignOperator>(counted->getInc()) : nullptr;
  const auto* test = step ? dyn_cast_or_null<BinaryOperator>(counted->getCond()) : nullptr;
  if (!test || variable_of(*test->getLHS()) != &variable || !body.encloses(*counted->getBody(), use) ||
      !llvm::equal(body.uses(variable).writes, std::array<const Expr*, 1>{step}))
    return std::nullopt;
  const auto is_last = decide(*test);
  Value value = is_last ? evaluate(variable.getInit()) : std::nullopt;
  if (!value || !*is_last) return value;
  const Value change = evaluate(step->getRHS());
  const Value bound = evaluate(test->getRHS());
  for (int round = 0; change && bound && !jumps(loop) && round < kMostRounds; ++round) {
    const Value next = apply(BinaryOperator::getOpForCompoundAssignment(step->getOpcode()), *value, *change);
    const Value goes_on = next ? apply(test->getOpcode(), *next, *bound) : std::nullopt;
    if (!goes_on || goes_on->isZero()) return goes_on ? value : std::nullopt;
    value = next;
  }
  return std::nullopt;
}

// That of the first `return` that is reached.
IntegerEvaluator::Value IntegerEvaluator::fold_result(Path member) {
  const Body& body = unit_.body(function_);
  std::vector<const ReturnStmt*> results;
  walk(function_.getBody(), [&](const Stmt& stmt) {
    if (const auto* result = dyn_cast<ReturnStmt>(&stmt)) results.push_back(result);
    return !isa<Expr>(stmt);
  });
  for (const ReturnStmt* result : results)
    if (const auto runs = runs_before(*result, nullptr, body); runs != false)
      return runs ? evaluate(result->getRetValue(), member) : std::nullopt;
  return std::nullopt;
}

IntegerEvaluator IntegerEvaluator::for_host(const UnitIndex& unit, const FunctionDecl& function,
                                            const CallExpr* call, IntegerEvaluator* caller) {
  IntegerEvaluator evaluator(unit, function);
  evaluator.is_for_host_ = true;
  evaluator.call_ = call;
  evaluator.caller_ = caller;
  return evaluator;
}

const Expr* IntegerEvaluator::argument_for(const VarDecl& variable) const {
  const auto* parameter = dyn_cast<ParmVarDecl>(&variable);
  if (!parameter || !call_ || parameter->getDeclContext() != &function_) return nullptr;
  const size_t index = parameter->getFunctionScopeIndex() +
                       (isa<CXXOperatorCallExpr>(call_) && function_.isCXXInstanceMember());
  return index < call_->getNumArgs() ? call_->getArg(index) : nullptr;
}

const FunctionDecl* IntegerEvaluator::function_of(const Expr* expr) {
  for (int step = 0; expr && step < kMostDepth; ++step) {
    expr = expr->IgnoreParenCasts();
    if (const auto* unary = dyn_cast<UnaryOperator>(expr)) {
      expr = unary->getSubExpr();
      continue;
    }
    const auto* name = dyn_cast<DeclRefExpr>(expr);
    const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (!variable) return name ? dyn_cast<FunctionDecl>(name->getDecl()) : nullptr;
    const auto* owner = dyn_cast_or_null<FunctionDecl>(variable->getParentFunctionOrMethod());
    if (!variable->getType().isConstQualified() &&
        (!owner || !owner->getBody() || !unit_.body(*owner).uses(*variable).writes.empty()))
      break;
    if (const Expr* argument = argument_for(*variable)) return caller_->function_of(argument);
    expr = isa<ParmVarDecl>(variable) ? nullptr : variable->getInit();
  }
  return nullptr;
}

std::optional<int64_t> IntegerEvaluator::value_of(const Expr* expr, Path member) {
  for (IntegerEvaluator* evaluator = this; evaluator; evaluator = evaluator->caller_)
    evaluator->fuel_ = kHostFuel;
  const Value value = evaluate(expr, member);
  return value ? value->tryExtValue() : std::nullopt;
}

std::optional<int64_t> IntegerEvaluator::first_test(const ForStmt& loop) {
  const auto* start = dyn_cast_or_null<DeclStmt>(loop.getInit());
  const auto* counter = start && start->isSingleDecl() ? dyn_cast<VarDecl>(start->getSingleDecl()) : nullptr;
  const auto first = counter && optimised_ ? value_of(counter->getInit()) : std::nullopt;
  if (!first) return value_of(loop.getCond());
  Constants given = given_;
  given[counter] = *first;
  return IntegerEvaluator(unit_, function_, std::move(given)).value_of(loop.getCond());
}

Constants IntegerEvaluator::arguments_of(const CallExpr& call, const FunctionDecl& callee) {
  Constants constants;
  // The first argument of a member operator is the object.
  const size_t skipped = isa<CXXOperatorCallExpr>(call) && callee.isCXXInstanceMember();
  for (const auto& [parameter, argument] :
       llvm::zip(callee.parameters(), llvm::drop_begin(call.arguments(), skipped))) {
    const auto value = optimised_ ? value_of(argument) : std::nullopt;
    if (value && unit_.body(callee).is_unchanged(*parameter)) constants[parameter] = *value;
  }
  return constants;
}

IntegerEvaluator::Value IntegerEvaluator::evaluate(const Expr* expr, Path member) {
  if (!expr || expr->containsErrors() || depth_ > kMostDepth || (is_for_host_ && --fuel_ < 0))
    return std::nullopt;
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  // The built-in headers declare the launch functions with `...`, so a number is not converted to dim3.
  if (member.size() == 1 && expr->getType()->isIntegerType())
    return member[0] == "x" ? evaluate(expr) : APSInt::get(1);
  if (!member.empty()) return fold_member(*expr->IgnoreParenCasts()->IgnoreImplicit(), member);
  Value value = is_integer_or_pointer(expr->getType()) ? fold(*expr->IgnoreParens()) : std::nullopt;
  if (!value && fallback && is_integer_or_pointer(expr->getType()) &&
      isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr>(expr->IgnoreParens()))
    value = APSInt::get(*fallback);
  return value ? Value(converted(*value, expr->getType(), unit_.parsed().ast)) : std::nullopt;
}

IntegerEvaluator::Value IntegerEvaluator::fold_member(const Expr& expr, Path member) {
  if (const auto* outer = dyn_cast<MemberExpr>(&expr)) {
    if (outer->isArrow()) return std::nullopt;
    llvm::SmallVector<llvm::StringRef, 2> path{name_of(*outer)};
    llvm::append_range(path, member);
    return evaluate(outer->getBase(), path);
  }
  if (const auto* made = dyn_cast<CXXConstructExpr>(&expr)) {
    if (made->getConstructor()->isCopyOrMoveConstructor())
      return made->getConstructor()->isTrivial() ? evaluate(made->getArg(0), member) : std::nullopt;
    if (made->getConstructor()->isDefaultConstructor() && !made->getConstructor()->isUserProvided())
      for (const FieldDecl* field : made->getConstructor()->getParent()->fields())
        if (field->getName() == member.front())
          return evaluate(field->getInClassInitializer(), member.drop_front());
    const size_t axis = llvm::StringRef("xyz").find(member.front());
    const bool is_size = made->getConstructor()->getParent()->getName() == "dim3" && made->getNumArgs() == 3;
    return is_size && axis < 3 ? evaluate(made->getArg(axis)) : std::nullopt;
  }
  if (const auto* list = dyn_cast<InitListExpr>(&expr); list && expr.getType()->isStructureType()) {
    const auto* record = expr.getType()->getAsCXXRecordDecl();
    for (const FieldDecl* field : expr.getType()->getAsRecordDecl()->fields())
      if (field->getName() == member.front() && field->getFieldIndex() < list->getNumInits() &&
          !(record && record->getNumBases()))
        return evaluate(list->getInit(field->getFieldIndex()), member.drop_front());
  }
  if (const auto* address = dyn_cast<UnaryOperator>(&expr); address && address->getOpcode() == UO_AddrOf)
    return evaluate(address->getSubExpr(), member);
  if (const auto* choice = dyn_cast<ConditionalOperator>(&expr)) {
    const auto side = side_of(*choice->getCond());
    return side ? evaluate(*side ? choice->getTrueExpr() : choice->getFalseExpr(), member) : std::nullopt;
  }
  if (const auto* call = dyn_cast<CallExpr>(&expr)) return fold_call(*call, member);
  const VarDecl* variable = variable_of(expr);
  return variable ? fold_last_write(expr, *variable, member) : std::nullopt;
}

IntegerEvaluator::Value IntegerEvaluator::fold_last_write(const Expr& use, const VarDecl& variable,
                                                          Path member) {
  const QualType type = variable.getType();
  const auto* owner = dyn_cast_or_null<FunctionDecl>(variable.getParentFunctionOrMethod());
  if (decide && member.empty() && owner && owner->getBody())
    if (Value value = fold_counter(use, variable, unit_.body(*owner))) return value;
  const Expr* write = nullptr;
  if (!type.getNonReferenceType().isConstQualified()) {
    const auto last = owner && owner->getBody() && unit_.body(*owner).owns(variable)
                          ? last_write(use, variable, member, unit_.body(*owner))
                          : std::nullopt;
    if (!last) return std::nullopt;
    write = *last;
  }
  if (!write) {
    if (const Expr* argument = argument_for(variable)) return caller_->evaluate(argument, member);
    return isa<ParmVarDecl>(variable) ? std::nullopt : evaluate(variable.getAnyInitializer(), member);
  }
  const auto [place, source] = sides_of(*write);
  const size_t matched = path_of(*place).size();
  Value value = matched <= member.size() ? evaluate(source, member.drop_front(matched)) : std::nullopt;
  const auto* compound = dyn_cast<CompoundAssignOperator>(write);
  if (!compound || !value) return value;
  const Value old = evaluate(place);
  const ASTContext& ast = unit_.parsed().ast;
  const Value result = old ? apply(BinaryOperator::getOpForCompoundAssignment(compound->getOpcode()),
                                   converted(*old, compound->getComputationLHSType(), ast), *value)
                           : std::nullopt;
  return result ? Value(converted(*result, place->getType(), ast)) : std::nullopt;
}

IntegerEvaluator::Value IntegerEvaluator::fold(const Expr& expr) {
  if (const auto value = assumed ? assumed(expr) : std::nullopt) return APSInt::get(*value);
  if (const auto* omitted = dyn_cast<CXXDefaultArgExpr>(&expr)) return evaluate(omitted->getExpr());
  if (const auto* cast = dyn_cast<CastExpr>(&expr)) {
    if (cast->getCastKind() == CK_NullToPointer) return APSInt::get(0);
    if (is_integer_or_pointer(cast->getSubExpr()->getType())) return evaluate(cast->getSubExpr());
  } else if (const auto* binary = dyn_cast<BinaryOperator>(&expr)) {
    if (binary->isLogicalOp()) return fold_logic(*binary);
    if (binary->getLHS()->getType()->isIntegralOrEnumerationType() ||
        (binary->isEqualityOp() && is_integer_or_pointer(binary->getLHS()->getType()))) {
      const Value left = evaluate(binary->getLHS());
      const Value right = left ? evaluate(binary->getRHS()) : std::nullopt;
      return right && !expr.getType()->isPointerType() ? apply(binary->getOpcode(), *left, *right)
                                                       : std::nullopt;
    }
  } else if (const auto* unary = dyn_cast<UnaryOperator>(&expr)) {
    const Value inner = evaluate(unary->getSubExpr());
    return inner ? apply(unary->getOpcode(), *inner) : std::nullopt;
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&expr)) {
    const auto side = side_of(*choice->getCond());
    return side ? evaluate(*side ? choice->getTrueExpr() : choice->getFalseExpr()) : std::nullopt;
  } else if (const auto* call = dyn_cast<CallExpr>(&expr)) {
    if (Value value = fold_call(*call)) return value;
  } else if (const auto* kept = dyn_cast<MaterializeTemporaryExpr>(&expr)) {
    return evaluate(kept->getSubExpr());
  } else if (const auto* full = dyn_cast<ExprWithCleanups>(&expr)) {
    return evaluate(full->getSubExpr());
  } else if (const auto* list = dyn_cast<InitListExpr>(&expr); list && list->getNumInits() == 1) {
    return evaluate(list->getInit(0));
  } else if (is_for_host_ && isa<MemberExpr>(expr)) {
    if (Value value = fold_member(expr, {})) return value;
  } else if (const VarDecl* variable = variable_of(expr)) {
    if (Value value = is_for_host_ ? fold_last_write(expr, *variable, {}) : fold_variable(*variable))
      return value;
    if (!variable->getType().isConstQualified()) return std::nullopt;
  }
  Expr::EvalResult result;
  if (expr.isValueDependent() || expr.getType()->isPointerType() || expr.getType()->isNullPtrType() ||
      !expr.EvaluateAsRValue(result, unit_.parsed().ast) || result.HasSideEffects || !result.Val.isInt())
    return std::nullopt;
  return result.Val.getInt();
}

IntegerEvaluator::Value IntegerEvaluator::fold_logic(const BinaryOperator& logic) {
  const auto decides = [&](const Value& side) {
    return side && side->isZero() == (logic.getOpcode() == BO_LAnd);
  };
  const Value left = evaluate(logic.getLHS());
  const Value right = decides(left) ? left : evaluate(logic.getRHS());
  return right && (left || decides(right)) ? Value(APSInt::get(!right->isZero())) : std::nullopt;
}

IntegerEvaluator::Value IntegerEvaluator::fold_variable(const VarDecl& variable) {
  if (const auto given = given_.find(&variable); given != given_.end()) return APSInt::get(given->second);
  if (!optimised_ || !variable.hasLocalStorage() || isa<ParmVarDecl>(variable)) return std::nullopt;
  if (const auto [known, is_new] = locals_.try_emplace(&variable); !is_new) return known->second;
  const Value value = evaluate(variable.getInit());
  return locals_[&variable] = value && unit_.body(function_).is_unchanged(variable) ? value : std::nullopt;
}

// `bool has_async() { return false; }`, whose answer an #if has chosen.
IntegerEvaluator::Value IntegerEvaluator::fold_call(const CallExpr& call, Path member) {
  if (const llvm::StringRef name = library_callee(call, unit_.parsed());
      optimised_ && call.getNumArgs() == 2 && (name == "min" || name == "max")) {
    const Value left = evaluate(call.getArg(0));
    const Value right = left ? evaluate(call.getArg(1)) : std::nullopt;
    if (!right) return std::nullopt;
    return (APSInt::compareValues(*left, *right) < 0) == (name == "min") ? left : right;
  }
  const FunctionDecl* callee = call.getDirectCallee() ? call.getDirectCallee()->getDefinition() : nullptr;
  if (!optimised_ || calls_ >= kMostNestedCalls || !callee ||
      !unit_.parsed().in_project(callee->getLocation()))
    return std::nullopt;
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto* block = dyn_cast_or_null<CompoundStmt>(callee->getBody());
  const auto* result = dyn_cast_or_null<ReturnStmt>(block ? block->body_front() : nullptr);
  if (!block || !(result || is_for_host_) || (method && method->isVirtual()) ||
      !(call.getType()->isRecordType() || is_integer_or_pointer(call.getType())))
    return std::nullopt;
  IntegerEvaluator inner = is_for_host_ ? for_host(unit_, *callee, &call, this)
                                        : IntegerEvaluator(unit_, *callee, arguments_of(call, *callee));
  inner.assumed = assumed;
  inner.decide = decide;
  inner.fallback = fallback;
  inner.fuel_ = fuel_ / 2;
  inner.depth_ = depth_;
  inner.calls_ = calls_ + 1;
  return result ? inner.evaluate(result->getRetValue(), member) : inner.fold_result(member);
}

}  // namespace kernfit::analysis
