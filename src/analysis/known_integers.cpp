#include "analysis/known_integers.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

namespace kernfit::analysis {
namespace {

using llvm::dyn_cast;
using Value = std::optional<int64_t>;

constexpr int kMostNestedCalls = 3;

// Signed and unsigned arithmetic agree in this range.
bool is_small(Value value) { return value && *value >= 0 && *value <= INT32_MAX; }

Value apply(clang::BinaryOperatorKind operation, int64_t left, int64_t right) {
  switch (operation) {
    case clang::BO_EQ:
      return left == right;
    case clang::BO_NE:
      return left != right;
    case clang::BO_LT:
      return left < right;
    case clang::BO_GT:
      return left > right;
    case clang::BO_LE:
      return left <= right;
    case clang::BO_GE:
      return left >= right;
    case clang::BO_Add:
      return left + right;
    case clang::BO_Sub:
      return left - right;
    case clang::BO_Mul:
      return left * right;
    case clang::BO_And:
      return left & right;
    case clang::BO_Div:
      return right ? std::optional(left / right) : std::nullopt;
    case clang::BO_Rem:
      return right ? std::optional(left % right) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Value converted(const clang::CastExpr& cast, const KnownIntegers& known) {
  const Value inner = cast.getCastKind() == clang::CK_NullToPointer ? 0 : known.value_of(cast.getSubExpr());
  if (inner && cast.getType()->isBooleanType()) return *inner != 0;
  const bool fits =
      is_small(inner) && (*inner <= INT8_MAX || known.parsed.ast.getTypeSize(cast.getType()) >= 32);
  return fits || cast.getCastKind() == clang::CK_LValueToRValue ? inner : std::nullopt;
}

Value decided(const clang::BinaryOperator& logic, const KnownIntegers& known) {
  const int64_t decisive = logic.getOpcode() == clang::BO_LOr;
  const Value left = known.value_of(logic.getLHS());
  if (left == decisive) return decisive;
  const Value right = known.value_of(logic.getRHS());
  return right == decisive || left ? right : std::nullopt;
}

// `bool has_async() { return false; }`, whose answer an #if has chosen.
Value returned(const clang::CallExpr& call, const KnownIntegers& known) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (!known.inlines || known.depth >= kMostNestedCalls || !callee ||
      !known.parsed.in_project(callee->getLocation()))
    return std::nullopt;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(callee->getBody());
  const auto* result = llvm::dyn_cast_or_null<clang::ReturnStmt>(block ? block->body_front() : nullptr);
  if (!result || (method && method->isVirtual())) return std::nullopt;
  return KnownIntegers{known.parsed, {}, true, known.depth + 1}.value_of(result->getRetValue());
}

Value evaluated(const clang::Expr& expr, const clang::ASTContext& ast) {
  clang::Expr::EvalResult result;
  if (!expr.getType()->isIntegralOrEnumerationType() || !expr.EvaluateAsInt(result, ast)) return std::nullopt;
  return result.Val.getInt().tryExtValue();
}

}  // namespace

Value KnownIntegers::value_of(const clang::Expr* expr) const {
  if (!expr || expr->isValueDependent()) return std::nullopt;
  if (const auto* omitted = dyn_cast<clang::CXXDefaultArgExpr>(expr)) return value_of(omitted->getExpr());
  expr = expr->IgnoreParens();
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
    if (const Value value = converted(*cast, *this)) return value;
  } else if (const auto* call = dyn_cast<clang::CallExpr>(expr)) {
    if (const Value value = returned(*call, *this)) return value;
  } else if (const auto known = variables.find(variable_of(*expr)); known != variables.end()) {
    return known->second;
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
             unary && unary->getOpcode() == clang::UO_LNot) {
    const Value inner = value_of(unary->getSubExpr());
    return inner ? Value(!*inner) : std::nullopt;
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) {
    if (binary->isLogicalOp()) return decided(*binary, *this);
    const Value left = value_of(binary->getLHS());
    const Value right = left ? value_of(binary->getRHS()) : std::nullopt;
    if (!right) return std::nullopt;
    const Value result =
        is_small(left) && is_small(right) ? apply(binary->getOpcode(), *left, *right) : std::nullopt;
    if (is_small(result)) return binary->getLHS()->getType()->isRealFloatingType() ? std::nullopt : result;
  }
  return evaluated(*expr, parsed.ast);
}

}  // namespace kernfit::analysis
