// See half-overflow.md.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/ScopedPrinter.h>

#include "analysis/launches.h"
#include "analysis/splice.h"
#include "base/error.h"
#include "numerics/expression.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using llvm::APFloat;
using numerics::Op;

// FLT_MAX and its like ask for the most extreme value there is, which infinity is too.
constexpr double kSentinel = 1e38;
constexpr int kMostDefinitions = 4;

struct Format {
  llvm::StringRef name;
  const llvm::fltSemantics& semantics;
  bool saturates = false;  // a conversion gives its largest finite value, and never infinity
};

std::optional<Format> format_of(QualType type) {
  if (const auto* vector = type->getAs<VectorType>()) type = vector->getElementType();
  const RecordDecl* record = type->getAsRecordDecl();
  const llvm::StringRef name = record && record->getIdentifier() ? record->getName() : "";
  if (type->isHalfType() || type->isFloat16Type() ||
      llvm::is_contained({"__half", "__half2", "Half", "half_t"}, name))
    return Format{"half", APFloat::IEEEhalf()};
  if (llvm::is_contained({"__nv_bfloat16", "__nv_bfloat162", "BFloat16", "bfloat16_t"}, name))
    return Format{"bfloat16", APFloat::BFloat()};
  if (name == "__nv_fp8_e4m3" || name == "Float8_e4m3fn")
    return Format{"FP8 E4M3", APFloat::Float8E4M3FN(), true};
  if (name == "__nv_fp8_e5m2" || name == "Float8_e5m2")
    return Format{"FP8 E5M2", APFloat::Float8E5M2(), name != "Float8_e5m2"};
  return std::nullopt;
}

double to_double(APFloat value) {
  bool inexact = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &inexact);
  return value.convertToDouble();
}

double converted(double value, const Format& format) {
  APFloat result(value);
  bool inexact = false;
  result.convert(format.semantics, APFloat::rmNearestTiesToEven, &inexact);
  return to_double(result);
}

// The numbers that an expression converts to its own type, rounding to nearest.
llvm::SmallVector<const Expr*, 2> numbers_converted_by(const Expr& expr, const frontend::Parsed& parsed) {
  llvm::SmallVector<const Expr*, 2> values;
  if (const auto* made = dyn_cast<CXXConstructExpr>(&expr); made && made->getNumArgs() == 1)
    values = {made->getArg(0)};
  if (const auto* conversion = dyn_cast<CastExpr>(&expr);
      conversion && llvm::is_contained({CK_FloatingCast, CK_IntegralToFloating}, conversion->getCastKind()))
    values = {conversion->getSubExpr()};
  if (const auto* call = dyn_cast<CallExpr>(&expr)) {
    const llvm::StringRef name = library_callee(*call, parsed);
    const bool converts = (name.contains("2half") || name.contains("2bfloat16")) &&
                          (name.ends_with("_rn") || !name.contains("_r"));
    if (converts || is_assignment(*call)) values.assign(call->arg_begin(), call->arg_end());
  }
  llvm::erase_if(values, [](const Expr* value) {
    return !value->getType()->isArithmeticType() || format_of(value->getType());
  });
  return values;
}

// Calls `visit` for each constant that `value` may be: itself, an arm of ?:, what a local was set to, or what
// a launch passes.
void for_each_constant(const Expr& value, const Body& body,
                       llvm::function_ref<void(const Expr&, double)> visit, int depth = 0) {
  const Expr& core = *value.IgnoreParenCasts();
  if (const auto known = constant_value(core, body)) return visit(core, *known);
  if (const auto* choice = dyn_cast<ConditionalOperator>(&core)) {
    const auto known = constant_value(*choice->getCond(), body);
    if (known != 0.0) for_each_constant(*choice->getTrueExpr(), body, visit, depth);
    if (known.value_or(0) == 0) for_each_constant(*choice->getFalseExpr(), body, visit, depth);
  }
  const VarDecl* variable = depth < kMostDefinitions ? variable_of(core) : nullptr;
  if (const Expr* initial = variable ? body.only_value(*variable) : nullptr)
    for_each_constant(*initial, body, visit, depth + 1);
  const auto* parameter = dyn_cast_or_null<ParmVarDecl>(variable);
  if (!parameter || !frontend::is_kernel(body.function()) || !body.is_unchanged(*parameter)) return;
  for (const Launch* launch : body.unit().get<Launches>().of(body.function()))
    if (const unsigned index = parameter->getFunctionScopeIndex();
        launch->kernel_expr == launch->call->getCallee() && index < launch->call->getNumArgs())
      for_each_constant(*launch->call->getArg(index), body.unit().body(*launch->path.front().function), visit,
                        depth + 1);
}

// The node that uses a half, past its copies and casts.
const Stmt* consumer_of(const Expr& half, const Body& body, const Expr*& operand) {
  operand = &half;
  const Stmt* user = body.parent(half);
  for (; user && (wrapped(*user) || isa<CastExpr, CXXBindTemporaryExpr>(user)); user = body.parent(*user))
    operand = cast<Expr>(user);
  return user;
}

// The comparison, minimum or maximum that a node is, and whether `operand` is its first.
std::optional<std::pair<Op, bool>> ordering_by(const Stmt* user, const Expr* operand) {
  const auto* binary = dyn_cast_or_null<BinaryOperator>(user);
  const auto* call = dyn_cast_or_null<CallExpr>(user);
  const FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  if (!binary && (!callee || call->getNumArgs() != 2)) return std::nullopt;
  const std::string spelling = binary ? binary->getOpcodeStr().str() : callee->getNameAsString();
  llvm::StringRef name = spelling;
  static_cast<void>(name.consume_front("operator") || name.consume_front("__h") || name.consume_front("f"));
  constexpr std::tuple<llvm::StringLiteral, llvm::StringLiteral, Op> kOrderings[] = {
      {"<", "lt", Op::less},           {"<=", "le", Op::less_equal}, {">", "gt", Op::greater},
      {">=", "ge", Op::greater_equal}, {"min", "minf", Op::fmin},    {"max", "maxf", Op::fmax}};
  for (const auto& [symbol, word, op] : kOrderings)
    if (name == symbol || name == word)
      return {{op, (binary ? binary->getLHS() : call->getArg(0)) == operand}};
  return std::nullopt;
}

// Whether infinity, or zero, does in this place what the constant would have done.
bool serves_as_well(const Expr& half, double value, const Body& body, int depth = 0) {
  const Expr* operand = nullptr;
  const Stmt* user = consumer_of(half, body, operand);
  const bool is_large = std::abs(value) > 1;
  if (const auto ordering = ordering_by(user, operand)) {
    const auto [op, is_first] = *ordering;
    if (is_large) return op == Op::fmin ? value > 0 : op != Op::fmax || value < 0;
    // No half lies between 0 and 1e-8, so x > 1e-8 is x > 0. But x < 1e-8 was meant to catch zero.
    const bool excludes_zero =
        is_first ? op == Op::less || op == Op::greater_equal : op == Op::greater || op == Op::less_equal;
    return numerics::is_comparison(op) && excludes_zero == (value > 0);
  }
  const auto* assignment = dyn_cast_or_null<BinaryOperator>(user);
  const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(is_assignment(half) ? &half : user);
  const VarDecl* variable = body.initialised_by(*operand);
  if (assignment && assignment->getOpcode() == BO_Assign) variable = variable_of(*assignment->getLHS());
  if (call && call->getOperator() == OO_Equal) variable = variable_of(*call->getArg(0));
  if (!variable || depth >= kMostDefinitions) return false;
  // A running minimum or maximum starts from a large or a negative value only to be replaced.
  const auto serves = [&](const Expr* read) { return serves_as_well(*read, value, body, depth + 1); };
  const Uses& uses = body.uses(*variable);
  const auto is_ordered = [&](const Expr* read) {
    const Expr* used = nullptr;
    const Stmt* consumer = consumer_of(*read, body, used);
    return ordering_by(consumer, used).has_value();
  };
  return (is_large || value < 0) && uses.changes() ? llvm::any_of(uses.reads, is_ordered)
                                                   : llvm::all_of(uses.reads, serves);
}

// A name such as NEG_INF or kInfinity says that the number only stands in for infinity.
bool is_named_infinite(const Expr& constant, const frontend::Parsed& parsed) {
  const std::string text = text_around(constant.getSourceRange(), parsed).lower();
  return llvm::Regex("^[-a-z0-9_:]*inf(inity)?(neg|pos|_[a-z0-9_]*)?$").match(text);
}

report::Finding finding_for(const Expr& constant, double value, const Format& format,
                            const frontend::Parsed& parsed) {
  const auto text = [](double number) { return llvm::to_string(llvm::format("%g", number)); };
  const bool is_large = std::abs(value) > 1;
  const double limit =
      to_double(is_large ? APFloat::getLargest(format.semantics) : APFloat::getSmallest(format.semantics));
  return {
      report::Rule::half_overflow,
      formatted("{0} becomes {1} in {2}", text(value),
                !is_large   ? "zero"
                : value < 0 ? "minus infinity"
                            : "infinity",
                format.name),
      parsed.locate(constant.getSourceRange()),
      formatted("the {0} {1} is {2}", is_large ? "largest" : "smallest positive", format.name, text(limit)),
      {{is_large ? formatted("infinity minus infinity, or times zero, is NaN; keep this value in float, or "
                             "use one within {0}",
                             text(limit))
                 : formatted("keep this value and its arithmetic in float, or use one of at least {0}",
                             text(to_double(APFloat::getSmallestNormalized(format.semantics))))}}};
}

Findings check(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  Findings findings;
  for (const frontend::Function& function : parsed.functions) {
    if (function.decl->isDependentContext()) continue;
    walk(function.decl->getBody(), [&](const Stmt& stmt) {
      const auto* expr = isa<CXXConstructExpr, CastExpr, CallExpr>(stmt) ? cast<Expr>(&stmt) : nullptr;
      const auto format = expr && !expr->getType().isNull() ? format_of(expr->getType()) : std::nullopt;
      if (!format) return !isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(stmt);
      for (const Expr* number : numbers_converted_by(*expr, parsed)) {
        const Body& body = context.index.body(*function.decl);
        for_each_constant(*number, body, [&](const Expr& constant, double value) {
          const double result = converted(value, *format);
          const bool is_lost = result == 0
                                   ? value != 0
                                   : !std::isfinite(result) && !format->saturates &&
                                         std::abs(value) < kSentinel && !is_named_infinite(constant, parsed);
          if (is_lost && body.is_live(*expr) && !serves_as_well(*expr, value, body))
            findings.push_back(finding_for(constant, value, *format, parsed));
        });
      }
      return true;
    });
  }
  return findings;
}

}  // namespace

Checks half_overflow() { return {.cuda = check, .opencl = check}; }

}  // namespace kernfit::rules
