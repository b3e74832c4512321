#include "rules/precision/terms.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

#include "rules/precision/intent.h"

namespace kernfit::rules {
namespace {

using Kind = Term::Kind;
using llvm::dyn_cast;
using llvm::isa;
using numerics::Op;

// Library functions that are double only because an argument is. Intrinsics such as __dmul_rn are a choice.
bool is_math_function(llvm::StringRef name) {
  constexpr llvm::StringLiteral kWithoutErrorModel =
      "acospi asinpi atan2pi atanpi cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv j0 j1 jn ldexp lgamma "
      "logb "
      "norm3d norm4d normcdfinv pown rcbrt rhypot rnorm3d rnorm4d rootn scalbn tanpi tgamma y0 y1 yn";
  return numerics::find_function(name) || llvm::is_contained(llvm::split(kWithoutErrorModel, ' '), name);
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

}  // namespace

void for_each_term(const Term& term, llvm::function_ref<void(const Term&)> visit) {
  visit(term);
  for (const Term& operand : term.operands) for_each_term(operand, visit);
}

TermBuilder::TermBuilder(const Body& body, std::function<void(const clang::Stmt*)> visit)
    : body_(body), visit_(std::move(visit)), accumulators_(accumulators_of(body)) {}

bool TermBuilder::is_plain_variable(const clang::ValueDecl& decl) const {
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  return variable && variable->hasLocalStorage() && is_spelt_double(variable->getType()) &&
         !body_.uses(*variable).escapes && !accumulators_.contains(variable) &&
         !frontend::has_mark(decl, "shared");
}

Term TermBuilder::deliberate(const clang::Expr& expr) {
  for (const clang::Stmt* child : expr.children()) visit_(child);
  return {Kind::deliberate, &expr};
}

Term TermBuilder::build_converted(const clang::Expr& expr) {
  if (const auto value = constant_value(expr, body_)) return {Kind::constant, &expr, value};
  // A template that nothing instantiates: its parameters will be constants.
  if (expr.isValueDependent() && isa<clang::DeclRefExpr>(expr)) return {Kind::constant, &expr};
  visit_(&expr);
  if (is_narrow_float(expr.getType())) return {Kind::promoted, &expr};
  return {expr.getType()->isIntegralOrEnumerationType() ? Kind::integer : Kind::deliberate, &expr};
}

Term TermBuilder::build_name(const clang::Expr& expr, const clang::ValueDecl& decl) {
  if (const auto value = constant_value(expr, body_)) return {Kind::constant, &expr, value, &decl};
  if (is_plain_variable(decl)) return {Kind::variable, &expr, std::nullopt, &decl};
  // `__constant__ double kGain = 0.7;` is a constant to its author, though the compiler must load it.
  const auto* global = dyn_cast<clang::VarDecl>(&decl);
  if (global && global->hasGlobalStorage() && global->getAnyInitializer() &&
      is_spelt_double(global->getType()) &&
      (global->getType().isConstQualified() || frontend::has_mark(decl, "constant")))
    return {Kind::constant, &expr, std::nullopt, &decl};
  return {Kind::deliberate, &expr};
}

Term TermBuilder::with_operands(Term term, llvm::ArrayRef<const clang::Expr*> operands) {
  for (const clang::Expr* operand : operands) term.operands.push_back(build(*operand));
  if (term.op != Op::select && !numerics::is_comparison(term.op) &&
      is_folded(term.op, term.operands.front().value) &&
      llvm::all_of(term.operands, [](const Term& operand) { return operand.kind == Kind::constant; })) {
    term.kind = Kind::constant;
    term.value = constant_value(*term.expr, body_);
  }
  return term;
}

// A double variable that is shuffled is a reduction or a broadcast, and was declared for that.
Term TermBuilder::build_shuffle(const clang::CallExpr& shuffle, const clang::Expr& value) {
  const auto is_double_variable = [&](const clang::Stmt& part) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
    return name && name->getType()->isDoubleType() && !constant_value(*name, body_);
  };
  if (contains(&value, is_double_variable)) return deliberate(shuffle);
  for (const clang::Expr* argument : shuffle.arguments())
    if (argument != &value) visit_(argument);
  return with_operands({Kind::call, &shuffle}, {&value});
}

Term TermBuilder::build_call(const clang::CallExpr& call) {
  if (const auto value = call.getNumArgs() == 0 ? constant_value(call, body_) : std::nullopt)
    return {Kind::constant, &call, value};
  if (const clang::Expr* value = shuffled_by(call, body_.parsed())) return build_shuffle(call, *value);
  const auto is_number = [](const clang::Expr* argument) { return argument->getType()->isArithmeticType(); };
  llvm::StringRef name = library_callee(call, body_.parsed());
  name.consume_front("__builtin_");
  if (call.getNumArgs() == 0 || names_its_types(call) || !llvm::all_of(call.arguments(), is_number) ||
      (!is_math_function(name) && !template_given_doubles(call)))
    return deliberate(call);
  return with_operands({Kind::call, &call}, llvm::ArrayRef(call.getArgs(), call.getNumArgs()));
}

Term TermBuilder::build(const clang::Expr& expr, const Computation& computation) {
  llvm::ArrayRef<const clang::Expr*> operands = computation.operands;
  if (computation.op == Op::copy) return build(*operands.front());
  if (computation.op == Op::select) {
    const clang::Expr* condition = operands.consume_front();
    if (const auto known = constant_value(*condition, body_)) return build(*operands[*known == 0]);
    visit_(condition);
  }
  return with_operands({.kind = Kind::operation, .expr = &expr, .op = computation.op}, operands);
}

Term TermBuilder::build(const clang::Expr& whole) {
  const clang::Expr& expr = core_of(whole);
  if (!expr.getType()->isDoubleType()) return build_converted(expr);
  if (const auto* literal = dyn_cast<clang::FloatingLiteral>(&expr))
    return {Kind::constant, &expr, literal->getValueAsApproximateDouble()};
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&expr)) return build_name(expr, *name->getDecl());
  if (const auto* member = dyn_cast<clang::MemberExpr>(&expr); member && is_passed_scalar(*member, body_))
    return {Kind::variable, &expr, std::nullopt, member->getMemberDecl()};
  if (const auto computation = computation_of(expr, body_.parsed());
      computation && !isa<clang::CompoundAssignOperator>(expr))
    return build(expr, *computation);
  const auto* call = dyn_cast<clang::CallExpr>(&expr);
  return call ? build_call(*call) : deliberate(expr);
}

}  // namespace kernfit::rules
