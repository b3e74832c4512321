#include "rules/precision/computations.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "analysis/integers.h"
#include "numerics/expression.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using numerics::Op;

constexpr int kMostConstantNodes = 96;

std::optional<Op> operator_of(BinaryOperatorKind kind) {
  if (BinaryOperator::isCompoundAssignmentOp(kind)) kind = BinaryOperator::getOpForCompoundAssignment(kind);
  for (const numerics::Operation& row : numerics::all_operations())
    if (row.arity == 2 && row.name == BinaryOperator::getOpcodeStr(kind)) return row.op;
  return std::nullopt;
}

// A half type from a library is a class, which is copied into operators and has a conversion to float.
const Expr* half_passed_on_by(const Stmt& stmt) {
  if (const auto* copy = dyn_cast<CXXConstructExpr>(&stmt))
    return copy->getConstructor()->isCopyOrMoveConstructor() && is_narrow_float(copy->getType())
               ? copy->getArg(0)
               : nullptr;
  const auto* call = dyn_cast<CXXMemberCallExpr>(&stmt);
  const auto* member = dyn_cast<MemberExpr>(call ? call->getCallee() : &stmt);
  const auto* conversion = member ? dyn_cast<CXXConversionDecl>(member->getMemberDecl()) : nullptr;
  const bool widens =
      conversion && is_float(conversion->getReturnType()) && is_narrow_float(member->getBase()->getType());
  return widens ? member->getBase() : nullptr;
}

// `at::Half * 0.7` calls an operator that computes in double.
std::optional<Computation> half_arithmetic(const CXXOperatorCallExpr& call) {
  const auto is_half = [](const Expr* operand) {
    return operand->getType()->isRecordType() && is_narrow_float(operand->getType());
  };
  if (!llvm::is_contained({OO_Plus, OO_Minus, OO_Star, OO_Slash}, call.getOperator()) ||
      llvm::none_of(call.arguments(), is_half) ||
      (!is_narrow_float(call.getType()) && !is_double(call.getType())))
    return std::nullopt;
  const Op unary = call.getOperator() == OO_Minus ? Op::negate : Op::copy;
  return Computation{
      call.getNumArgs() == 1 ? unary : *operator_of(BinaryOperator::getOverloadedOpcode(call.getOperator())),
      llvm::SmallVector<const Expr*, 3>(call.arguments()), call.getType()};
}

// What a template such as `T root(T x) { return sqrt(x); }` computes, if it only forwards its parameters to a
// library function, picks the lesser or greater, or squares.
std::optional<Op> function_wrapped_by(const FunctionDecl& generic, const frontend::Parsed& parsed) {
  const FunctionDecl* definition = generic.getDefinition();
  const auto* block = definition ? dyn_cast_or_null<CompoundStmt>(definition->getBody()) : nullptr;
  const auto* result = block && block->size() == 1 ? dyn_cast<ReturnStmt>(block->body_front()) : nullptr;
  if (!result || !result->getRetValue()) return std::nullopt;
  const Expr& value = core_of(*result->getRetValue());
  const auto is_parameter = [&](const Expr* operand, size_t index) {
    return index < definition->getPrimaryTemplate()->getTemplatedDecl()->getNumParams() &&
           index < definition->getNumParams() && variable_of(*operand) == definition->getParamDecl(index) &&
           definition->getPrimaryTemplate()
               ->getTemplatedDecl()
               ->getParamDecl(index)
               ->getType()
               .getNonReferenceType()
               ->isTemplateTypeParmType();
  };
  const auto computation =
      template_given_doubles(value) && library_callee(cast<CallExpr>(value), parsed).empty()
          ? std::nullopt
          : computation_of(value, parsed);
  if (!computation) return std::nullopt;
  const auto& operands = computation->operands;
  if (computation->op == Op::multiply && is_parameter(operands[0], 0) && is_parameter(operands[1], 0))
    return Op::square;
  if (const auto* choice = dyn_cast<ConditionalOperator>(&value);
      choice && is_extremum(*choice, parsed.ast)) {
    const auto& test = cast<BinaryOperator>(*choice->getCond()->IgnoreParenImpCasts());
    const bool picks_left = alike(*test.getLHS(), *operands[1], parsed.ast);
    const bool is_less = test.getOpcode() == BO_LT || test.getOpcode() == BO_LE;
    const bool has_both = (is_parameter(operands[1], 0) && is_parameter(operands[2], 1)) ||
                          (is_parameter(operands[1], 1) && is_parameter(operands[2], 0));
    return has_both ? std::optional(picks_left == is_less ? Op::fmin : Op::fmax) : std::nullopt;
  }
  const bool forwards = llvm::all_of(
      llvm::enumerate(operands), [&](const auto& each) { return is_parameter(each.value(), each.index()); });
  return forwards && numerics::is_function(computation->op) ? std::optional(computation->op) : std::nullopt;
}

// The same for a call whose arguments are to become floats, which may then reach another specialization.
std::optional<Op> function_called_through(const FunctionDecl& generic, const frontend::Parsed& parsed) {
  const std::optional<Op> op = function_wrapped_by(generic, parsed);
  const auto is_explicit = [](const FunctionDecl& each) {
    return each.getTemplateSpecializationKind() == TSK_ExplicitSpecialization;
  };
  if (!op) return op;
  for (const FunctionDecl* other : generic.getPrimaryTemplate()->specializations())
    if (is_explicit(*other) && is_float(other->getReturnType()))
      return function_wrapped_by(*other, parsed) == op ? op : std::nullopt;
  return is_explicit(generic) ? std::nullopt : op;
}

// The one value that a variable is ever given.
const Expr* fixed_value(const Expr& core, const Body& body) {
  const VarDecl* variable = variable_of(core);
  if (!variable || !isa<DeclRefExpr>(core) || isa<ParmVarDecl>(variable)) return nullptr;
  if (variable->getType().isConstQualified()) return variable->getAnyInitializer();
  const Expr* assigned = only_assignment(*variable, body);
  return assigned ? assigned : body.only_value(*variable);
}

// Use UnitIndex::get.
struct FoldedValues {
  explicit FoldedValues(const UnitIndex& /*unit*/) {}

  llvm::DenseMap<std::pair<const Expr*, const Body*>, std::optional<double>> known;
};

std::optional<double> fold(const Expr& expr, const Body& body, int& budget);

std::optional<double> fold_afresh(const Expr& core, const Body& body, int& budget) {
  if (--budget < 0 || core.isValueDependent() || !core.getType()->isArithmeticType()) return std::nullopt;
  std::optional<double> value;
  Expr::EvalResult result;
  // Clang folds no library function, and no local that lacks `const`. The GPU's compiler does.
  if (const auto computation = computation_of(core, body.parsed());
      computation && computation->type->isFloatingType() && !isa<CompoundAssignOperator>(core)) {
    std::array<double, 3> operands{};
    for (const auto [index, operand] : llvm::enumerate(computation->operands)) {
      const auto known = fold(*operand, body, budget);
      if (!known) return std::nullopt;
      operands[index] = *known;
    }
    if (is_double(computation->type) && !is_folded(computation->op, operands[0])) return std::nullopt;
    value = numerics::operation(computation->op).value({operands[0], operands[1], operands[2]});
  } else if (core.getType()->isSignedIntegerType()) {
    value = integer_value(core, body);
  } else if (const Expr* initial = fixed_value(core, body)) {
    value = fold(*initial, body, budget);
  } else if (const auto* conversion = dyn_cast<CastExpr>(&core);
             conversion && is_float(core.getType()) &&
             conversion->getSubExpr()->getType()->isRealFloatingType()) {
    value = fold(*conversion->getSubExpr(), body, budget);
  } else if (core.EvaluateAsRValue(result, body.ast()) && !result.HasSideEffects) {
    if (result.Val.isInt()) value = result.Val.getInt().roundToDouble(result.Val.getInt().isSigned());
    if (result.Val.isFloat() && (is_float(core.getType()) || is_double(core.getType())))
      value = result.Val.getFloat().convertToDouble();
  }
  return value && is_float(core.getType()) ? numerics::to_float(*value) : value;
}

std::optional<double> fold(const Expr& expr, const Body& body, int& budget) {
  const Expr& core = core_of(expr);
  auto& known = body.unit().get<FoldedValues>().known;
  if (const auto found = known.find({&core, &body}); found != known.end()) return found->second;
  const std::optional<double> value = fold_afresh(core, body, budget);
  return known[{&core, &body}] = value;
}

}  // namespace

bool is_narrow_float(QualType type) {
  if (type->isRealFloatingType()) return type->isFloat32Type() || type->isFloat16Type() || type->isHalfType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const llvm::StringRef name = record && record->getIdentifier() ? record->getName() : "";
  return llvm::is_contained({"__half", "__nv_bfloat16", "Half", "BFloat16", "half_t", "bfloat16_t"}, name) ||
         (name.starts_with("__nv_fp") && !name.contains("x2_") && !name.contains("x4_")) ||
         name.starts_with("Float8_");
}

const Expr* wrapped(const Stmt& stmt) {
  if (const auto* parens = dyn_cast<ParenExpr>(&stmt)) return parens->getSubExpr();
  if (const auto* full = dyn_cast<FullExpr>(&stmt)) return full->getSubExpr();
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(&stmt)) return temporary->getSubExpr();
  if (const auto* list = dyn_cast<InitListExpr>(&stmt); list && is_double(list->getType()))
    return list->getNumInits() == 1 ? list->getInit(0) : nullptr;
  if (const Expr* value = half_passed_on_by(stmt)) return value;
  const auto* conversion = dyn_cast<ImplicitCastExpr>(&stmt);
  if (!conversion) return nullptr;
  const CastKind kind = conversion->getCastKind();
  const bool keeps = kind == CK_LValueToRValue || kind == CK_NoOp || kind == CK_IntegralToFloating ||
                     (kind == CK_UserDefinedConversion && half_passed_on_by(*conversion->getSubExpr())) ||
                     (kind == CK_FloatingCast && is_double(conversion->getType()));
  return keeps ? conversion->getSubExpr() : nullptr;
}

const Expr& core_of(const Expr& expr) {
  const Expr* core = &expr;
  while (const Expr* inner = wrapped(*core)) core = inner;
  return *core;
}

const Stmt* user_of(const Expr& expr, const Body& body) {
  const Stmt* user = body.parent(expr);
  while (user && wrapped(*user)) user = body.parent(*user);
  return user;
}

std::optional<Computation> computation_of(const Expr& core, const frontend::Parsed& parsed) {
  if (const auto* binary = dyn_cast<BinaryOperator>(&core)) {
    const auto op = operator_of(binary->getOpcode());
    if (!op) return std::nullopt;
    const auto* compound = dyn_cast<CompoundAssignOperator>(binary);
    return Computation{*op,
                       {binary->getLHS(), binary->getRHS()},
                       compound ? compound->getComputationResultType()
                                : (binary->isComparisonOp() ? binary->getLHS() : binary)->getType()};
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(&core);
      unary && (unary->getOpcode() == UO_Minus || unary->getOpcode() == UO_Plus))
    return Computation{
        unary->getOpcode() == UO_Minus ? Op::negate : Op::copy, {unary->getSubExpr()}, core.getType()};
  if (const auto* choice = dyn_cast<ConditionalOperator>(&core))
    return Computation{
        Op::select, {choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr()}, core.getType()};
  if (const auto* overloaded = dyn_cast<CXXOperatorCallExpr>(&core)) return half_arithmetic(*overloaded);
  const auto* call = dyn_cast<CallExpr>(&core);
  if (!call) return std::nullopt;
  auto op = numerics::find_function(library_callee(*call, parsed));
  if (const FunctionDecl* generic = op ? nullptr : template_given_doubles(*call))
    op = function_called_through(*generic, parsed);
  if (!op || numerics::operation(*op).arity != call->getNumArgs()) return std::nullopt;
  if (numerics::is_only_in_opencl(*op) && !parsed.ast.getLangOpts().OpenCL) return std::nullopt;
  const auto* name = dyn_cast<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts());
  if (!name || name->hasExplicitTemplateArgs()) return std::nullopt;
  return Computation{*op, llvm::SmallVector<const Expr*, 3>(call->arguments()), core.getType()};
}

bool is_assignment(const Stmt& stmt) {
  if (const auto* call = dyn_cast<CXXOperatorCallExpr>(&stmt)) return call->isAssignmentOp();
  return isa<BinaryOperator>(stmt) && cast<BinaryOperator>(stmt).isAssignmentOp();
}

bool is_extremum(const ConditionalOperator& choice, const ASTContext& ast) {
  const auto* test = dyn_cast<BinaryOperator>(choice.getCond()->IgnoreParenImpCasts());
  if (!test || !test->isRelationalOp() || test->HasSideEffects(ast, /*IncludePossibleEffects=*/false))
    return false;
  const auto picks = [&](const Expr* first, const Expr* second) {
    return alike(*first, *choice.getTrueExpr(), ast) && alike(*second, *choice.getFalseExpr(), ast);
  };
  return picks(test->getLHS(), test->getRHS()) || picks(test->getRHS(), test->getLHS());
}

bool is_folded(Op op, std::optional<double> first_operand) {
  return op == Op::pow ? first_operand == 2.0
                       : !llvm::is_contained({Op::cbrt, Op::log2, Op::erf, Op::rsqrt}, op);
}

const Expr* only_assignment(const VarDecl& variable, const Body& body) {
  const Uses& uses = body.uses(variable);
  const bool is_set_once = body.owns(variable) && !isa<ParmVarDecl>(variable) && !variable.hasInit() &&
                           is_float(variable.getType()) && !variable.getType().isVolatileQualified() &&
                           !uses.escapes && !uses.stepped && uses.assignments.size() == 1 &&
                           uses.assignments[0]->getOpcode() == BO_Assign;
  return is_set_once ? uses.assignments[0]->getRHS() : nullptr;
}

std::optional<double> constant_value(const Expr& expr, const Body& body) {
  int budget = kMostConstantNodes;
  return fold(expr, body, budget);
}

}  // namespace kernfit::rules
