#include "analysis/integers.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

namespace kernfit::analysis {
namespace {

using namespace clang;
using llvm::APSInt;

constexpr int kMostNestedCalls = 3;
constexpr int kMostDepth = 200;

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

}  // namespace

std::optional<int64_t> IntegerEvaluator::value_of(const Expr* expr) {
  const Value value = evaluate(expr);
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

IntegerEvaluator::Value IntegerEvaluator::evaluate(const Expr* expr) {
  if (!expr || expr->containsErrors() || !is_integer_or_pointer(expr->getType()) || depth_ > kMostDepth)
    return std::nullopt;
  ++depth_;
  const Value value = fold(*expr->IgnoreParens());
  --depth_;
  return value ? Value(converted(*value, expr->getType(), unit_.parsed().ast)) : std::nullopt;
}

IntegerEvaluator::Value IntegerEvaluator::fold(const Expr& expr) {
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
    const Value test = evaluate(choice->getCond());
    return test ? evaluate(test->isZero() ? choice->getFalseExpr() : choice->getTrueExpr()) : std::nullopt;
  } else if (const auto* call = dyn_cast<CallExpr>(&expr)) {
    if (Value value = fold_call(*call)) return value;
  } else if (const VarDecl* variable = variable_of(expr)) {
    if (Value value = fold_variable(*variable)) return value;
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
IntegerEvaluator::Value IntegerEvaluator::fold_call(const CallExpr& call) {
  const FunctionDecl* callee = call.getDirectCallee() ? call.getDirectCallee()->getDefinition() : nullptr;
  if (!optimised_ || calls_ >= kMostNestedCalls || !callee ||
      !unit_.parsed().in_project(callee->getLocation()))
    return std::nullopt;
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const auto* block = dyn_cast_or_null<CompoundStmt>(callee->getBody());
  const auto* result = dyn_cast_or_null<ReturnStmt>(block ? block->body_front() : nullptr);
  if (!result || (method && method->isVirtual())) return std::nullopt;
  IntegerEvaluator inner(unit_, *callee, arguments_of(call, *callee));
  inner.depth_ = depth_;
  inner.calls_ = calls_ + 1;
  return inner.evaluate(result->getRetValue());
}

}  // namespace kernfit::analysis
