#include "rules/precision/double_reader.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

#include "numerics/operation.h"
#include "rules/precision/accumulators.h"

namespace kernfit::rules {
namespace {

using Kind = DoubleTerm::Kind;
using llvm::dyn_cast;
using llvm::isa;

// Library functions that are double only because an argument is. Intrinsics such as __dmul_rn are a choice.
bool is_math_function(llvm::StringRef name) {
  constexpr llvm::StringLiteral kWithoutErrorModel =
      "acospi asinpi atan2pi atanpi cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv j0 j1 jn ldexp lgamma "
      "logb "
      "norm3d norm4d normcdfinv pown rcbrt rhypot rnorm3d rnorm4d rootn scalbn tanpi tgamma y0 y1 yn";
  return numerics::find_function(name) || llvm::is_contained(llvm::split(kWithoutErrorModel, ' '), name);
}

llvm::StringRef name_of(const clang::FunctionDecl& function) {
  llvm::StringRef name = function.getIdentifier() ? function.getName() : "";
  name.consume_front("__builtin_");
  return name;
}

// `double` as such or through `auto`. A typedef or a template argument says that someone chose it.
bool is_spelt_double(clang::QualType type) {
  if (const auto* deduced = dyn_cast<clang::AutoType>(type)) type = deduced->getDeducedType();
  return !type.isNull() && isa<clang::BuiltinType>(type) && type->isDoubleType() &&
         !type.isVolatileQualified();
}

// `std::max<double>(a, b)` says as much as a cast does.
bool names_its_types(const clang::CallExpr& call) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
  return name && name->hasExplicitTemplateArgs();
}

// A member that reaches the device the way a scalar parameter does: in a kernel's argument, or in a functor.
bool is_passed_scalar(const clang::MemberExpr& member, const analysis::Body& body) {
  const clang::ValueDecl& field = *member.getMemberDecl();
  if (!is_spelt_double(field.getType()) || !body.parsed().in_project(field.getLocation())) return false;
  const clang::Expr* base = member.getBase()->IgnoreParenImpCasts();
  if (isa<clang::CXXThisExpr>(base))
    return body.function().getOverloadedOperator() == clang::OO_Call &&
           base->getType()->getPointeeType().isConstQualified();
  const auto* name = dyn_cast<clang::DeclRefExpr>(base);
  return frontend::is_kernel(body.function()) && !member.isArrow() && name &&
         isa<clang::ParmVarDecl>(name->getDecl());
}

std::optional<double> fold(const clang::Expr& expr, llvm::ArrayRef<DoubleTerm> operands,
                           llvm::StringRef callee) {
  if (!llvm::all_of(operands, [](const DoubleTerm& operand) { return operand.value.has_value(); }))
    return std::nullopt;
  const double a = *operands.front().value;
  const double b = *operands.back().value;
  if (callee == "sqrt") return std::sqrt(a);
  if (callee == "pow") return std::pow(a, b);
  if (isa<clang::UnaryOperator>(expr)) return -a;
  const auto* binary = dyn_cast<clang::BinaryOperator>(&expr);
  if (!binary) return std::nullopt;
  if (binary->isAdditiveOp()) return binary->getOpcode() == clang::BO_Add ? a + b : a - b;
  return binary->getOpcode() == clang::BO_Mul ? a * b : a / b;
}

// The expression inside wrappers that change neither value nor type; null if it is no such wrapper.
const clang::Expr* unwrapped(const clang::Expr& expr) {
  if (const auto* parens = dyn_cast<clang::ParenExpr>(&expr)) return parens->getSubExpr();
  if (const auto* full = dyn_cast<clang::FullExpr>(&expr)) return full->getSubExpr();
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(&expr))
    return temporary->getSubExpr();
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&expr)) return cast->getSubExpr();
  if (const auto* list = dyn_cast<clang::InitListExpr>(&expr); list && list->getNumInits() == 1)
    return list->getInit(0);
  const auto* unary = dyn_cast<clang::UnaryOperator>(&expr);
  return unary && unary->getOpcode() == clang::UO_Plus ? unary->getSubExpr() : nullptr;
}

}  // namespace

bool is_narrow_float(clang::QualType type) {
  if (type->isRealFloatingType()) return type->isFloat32Type() || type->isFloat16Type() || type->isHalfType();
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const llvm::StringRef name = record && record->getIdentifier() ? record->getName() : "";
  return llvm::is_contained({"__half", "__nv_bfloat16", "Half", "BFloat16", "half_t", "bfloat16_t"}, name) ||
         name.starts_with("__nv_fp");
}

DoubleReader::DoubleReader(const analysis::Body& body, std::function<void(const clang::Stmt*)> visit)
    : body_(body), visit_(std::move(visit)), accumulators_(accumulators_of(body)) {}

bool DoubleReader::is_plain_variable(const clang::ValueDecl& decl) const {
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  return variable && variable->hasLocalStorage() && is_spelt_double(variable->getType()) &&
         !body_.uses(*variable).escapes && !accumulators_.contains(variable) &&
         !frontend::has_mark(decl, "shared");
}

std::optional<double> DoubleReader::constant_value(const clang::Expr& expr) const {
  if (expr.isValueDependent()) return std::nullopt;
  clang::Expr::EvalResult result;
  if (expr.EvaluateAsRValue(result, body_.ast()) && !result.HasSideEffects) {
    if (result.Val.isInt()) return result.Val.getInt().roundToDouble(result.Val.getInt().isSigned());
    if (result.Val.isFloat() && !expr.getType()->isSpecificBuiltinType(clang::BuiltinType::LongDouble))
      return result.Val.getFloat().convertToDouble();
  }
  const clang::VarDecl* variable = analysis::variable_of(expr);
  const clang::Expr* value = variable ? body_.only_value(*variable) : nullptr;
  if (variable && variable->getType().isConstQualified() && !isa<clang::ParmVarDecl>(variable))
    value = variable->getAnyInitializer();
  const bool is_earlier = value && body_.ast().getSourceManager().isBeforeInTranslationUnit(
                                       value->getEndLoc(), expr.getBeginLoc());
  return is_earlier ? constant_value(*value) : std::nullopt;
}

DoubleTerm DoubleReader::deliberate(const clang::Expr& expr) {
  for (const clang::Stmt* child : expr.children()) visit_(child);
  return {Kind::deliberate, &expr};
}

DoubleTerm DoubleReader::read_converted(const clang::Expr& expr) {
  if (const auto value = constant_value(expr)) return {Kind::constant, &expr, value};
  // A template that nothing instantiates: its parameters will be constants.
  if (expr.isValueDependent() && isa<clang::DeclRefExpr>(expr.IgnoreParenImpCasts()))
    return {Kind::constant, &expr};
  visit_(&expr);
  if (is_narrow_float(expr.getType())) return {Kind::widened, &expr};
  return {expr.getType()->isIntegralOrEnumerationType() ? Kind::integer : Kind::deliberate, &expr};
}

DoubleTerm DoubleReader::read_name(const clang::Expr& expr, const clang::ValueDecl& decl) {
  if (const auto value = constant_value(expr)) return {Kind::constant, &expr, value, &decl};
  if (is_plain_variable(decl)) return {Kind::variable, &expr, std::nullopt, &decl};
  // `__constant__ double kGain = 0.7;` is a constant to its author, though the compiler must load it.
  const auto* global = dyn_cast<clang::VarDecl>(&decl);
  if (global && global->hasGlobalStorage() && global->getAnyInitializer() &&
      is_spelt_double(global->getType()) &&
      (global->getType().isConstQualified() || frontend::has_mark(decl, "constant")))
    return {Kind::constant, &expr, std::nullopt, &decl};
  return {Kind::deliberate, &expr};
}

DoubleTerm DoubleReader::operation(Kind kind, const clang::Expr& expr,
                                   llvm::ArrayRef<const clang::Expr*> operands) {
  DoubleTerm term{kind, &expr};
  for (const clang::Expr* operand : operands) term.operands.push_back(read(*operand));
  const auto is_constant = [](const DoubleTerm& operand) { return operand.kind == Kind::constant; };
  if (kind != Kind::select && llvm::all_of(term.operands, is_constant)) {
    const auto* call = dyn_cast<clang::CallExpr>(&expr);
    term.kind = Kind::constant;
    term.value = fold(expr, term.operands, call ? name_of(*call->getDirectCallee()) : "");
  }
  return term;
}

// A double variable that is shuffled is a reduction or a broadcast, and was declared for that.
DoubleTerm DoubleReader::read_shuffle(const clang::CallExpr& shuffle, const clang::Expr& value) {
  const auto is_double_variable = [&](const clang::Stmt& part) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
    return name && name->getType()->isDoubleType() && !constant_value(*name);
  };
  if (analysis::contains(&value, is_double_variable)) return deliberate(shuffle);
  for (const clang::Expr* argument : shuffle.arguments())
    if (argument != &value) visit_(argument);
  return operation(Kind::call, shuffle, {&value});
}

DoubleTerm DoubleReader::read_call(const clang::CallExpr& call) {
  if (const auto value = constant_value(call); value && call.getNumArgs() == 0)
    return {Kind::constant, &call, value};
  if (const clang::Expr* value = analysis::shuffled_by(call, body_.parsed()))
    return read_shuffle(call, *value);
  const clang::FunctionDecl* callee = call.getDirectCallee();
  const auto is_number = [](const clang::Expr* argument) { return argument->getType()->isArithmeticType(); };
  if (!callee || call.getNumArgs() == 0 || names_its_types(call) ||
      !llvm::all_of(call.arguments(), is_number))
    return deliberate(call);
  const llvm::StringRef name = name_of(*callee);
  const bool is_math =
      is_math_function(name) &&
      (callee->isImplicit() || !body_.parsed().in_project(callee->getFirstDecl()->getLocation()));
  if (!is_math && !analysis::template_given_doubles(call)) return deliberate(call);
  const bool is_absolute = is_math && (name == "fabs" || name == "abs");
  return operation(is_absolute ? Kind::absolute : Kind::call, call,
                   llvm::ArrayRef(call.getArgs(), call.getNumArgs()));
}

DoubleTerm DoubleReader::read(const clang::Expr& expr) {
  if (!expr.getType()->isDoubleType()) return read_converted(expr);
  if (const clang::Expr* inner = unwrapped(expr)) return read(*inner);
  if (const auto* literal = dyn_cast<clang::FloatingLiteral>(&expr))
    return {Kind::constant, &expr, literal->getValueAsApproximateDouble()};
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&expr)) return read_name(expr, *name->getDecl());
  if (const auto* call = dyn_cast<clang::CallExpr>(&expr)) return read_call(*call);
  if (const auto* member = dyn_cast<clang::MemberExpr>(&expr); member && is_passed_scalar(*member, body_))
    return {Kind::variable, &expr, std::nullopt, member->getMemberDecl()};
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&expr);
      unary && unary->getOpcode() == clang::UO_Minus)
    return operation(Kind::negate, expr, {unary->getSubExpr()});
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expr);
      binary && (binary->isAdditiveOp() || binary->isMultiplicativeOp()))
    return operation(kind_of(binary->getOpcode()), expr, {binary->getLHS(), binary->getRHS()});
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expr)) {
    if (const auto known = constant_value(*choice->getCond()))
      return read(*known != 0 ? *choice->getTrueExpr() : *choice->getFalseExpr());
    visit_(choice->getCond());
    return operation(Kind::select, expr, {choice->getTrueExpr(), choice->getFalseExpr()});
  }
  return deliberate(expr);
}

DoubleTerm::Kind kind_of(clang::BinaryOperatorKind operation) {
  if (operation == clang::BO_Mul || operation == clang::BO_MulAssign) return Kind::multiply;
  return operation == clang::BO_Div || operation == clang::BO_DivAssign ? Kind::divide : Kind::add;
}

}  // namespace kernfit::rules
