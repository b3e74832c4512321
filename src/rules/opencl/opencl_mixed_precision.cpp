// OpenCL C has each built-in function for float and for double, and promotes no argument, so fmax(x, 0.0)
// with a float x matches two functions equally well. Nor does it narrow a scalar to meet a vector. Both build
// on a device without double, where 0.0 is a float. Where only constants have the odd type, they get the
// type of the variables.

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>

#include <cmath>

#include "rules/opencl/opencl.h"
#include "rules/precision/constants.h"

namespace kernfit::rules {
namespace {

using clang::CharSourceRange;
using clang::Expr;
using llvm::dyn_cast;
using llvm::StringRef;

enum class Precision { none, single, twice };

Precision precision_of(clang::QualType type) {
  if (const auto* vector = type->getAs<clang::VectorType>()) type = vector->getElementType();
  if (type->isFloat32Type()) return Precision::single;
  return type->isDoubleType() ? Precision::twice : Precision::none;
}

// Clang keeps the operands of an expression that it refuses.
class RefusalFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  bool VisitRecoveryExpr(const clang::RecoveryExpr* refused) override {
    const auto operands = refused->subExpressions();
    if (operands.size() > 1 &&
        llvm::none_of(operands, [](const Expr* operand) { return operand->containsErrors(); }))
      found.push_back(refused);
    return true;
  }

  std::vector<const clang::RecoveryExpr*> found;
};

// What the variables of an expression are, and which constants it has.
struct Operands {
  std::vector<const Expr*> constants;
  std::vector<const Expr*> variables;

  void add(const Expr* expr, const clang::ASTContext& ast) {
    expr = expr->IgnoreImpCasts();
    if (precision_of(expr->getType()) == Precision::none) return;
    const Expr* inner = expr->IgnoreParenImpCasts();
    const auto* sign = dyn_cast<clang::UnaryOperator>(inner);
    const auto* binary = dyn_cast<clang::BinaryOperator>(inner);
    if (expr->isEvaluatable(ast)) {
      constants.push_back(sign != nullptr && !expr->getBeginLoc().isMacroID() ? sign->getSubExpr() : expr);
    } else if (sign != nullptr && sign->isArithmeticOp()) {
      add(sign->getSubExpr(), ast);
    } else if (binary != nullptr && (binary->isAdditiveOp() || binary->isMultiplicativeOp())) {
      add(binary->getLHS(), ast);
      add(binary->getRHS(), ast);
    } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(inner)) {
      add(choice->getTrueExpr(), ast);
      add(choice->getFalseExpr(), ast);
    } else {
      variables.push_back(inner);
    }
  }
};

// The project's own name for a variable's type, which may mean something else in another build.
std::optional<std::string> own_type_name(const frontend::Parsed& parsed, const clang::Stmt& expr) {
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&expr)) {
    const auto* variable = dyn_cast<clang::VarDecl>(reference->getDecl());
    if (variable == nullptr) return std::nullopt;
    clang::QualType type = variable->getType();
    while (const clang::Type* inner = type->getPointeeOrArrayElementType()) {
      if (inner == type.getTypePtr()) break;
      type = clang::QualType(inner, 0);
    }
    if (precision_of(type) == Precision::none) return std::nullopt;
    const clang::SourceLocation at = variable->getTypeSpecStartLoc();
    const auto* named = type->getAs<clang::TypedefType>();
    if (!at.isMacroID() && (named == nullptr || !parsed.in_project(named->getDecl()->getLocation())))
      return std::nullopt;
    return at.isMacroID() ? parsed.text(CharSourceRange::getTokenRange(at)).str()
                          : named->getDecl()->getName().str();
  }
  for (const clang::Stmt* child : expr.children())
    if (auto name = child != nullptr ? own_type_name(parsed, *child) : std::nullopt) return name;
  return std::nullopt;
}

bool fits_float(const Expr& constant, const clang::ASTContext& ast) {
  llvm::APFloat value(0.0);
  if (!constant.EvaluateAsFloat(value, ast)) return false;
  const double wide = value.convertToDouble();
  return wide == 0 || std::isnormal(static_cast<float>(wide));
}

std::string converted(const Expr& constant, Precision wanted, const std::optional<std::string>& type,
                      const frontend::Parsed& parsed) {
  StringRef text = parsed.text(CharSourceRange::getTokenRange(constant.getSourceRange()));
  const bool is_literal = llvm::isa<clang::FloatingLiteral>(constant) && !constant.getBeginLoc().isMacroID();
  if (is_literal && wanted == Precision::twice) text = text.drop_back();
  if (!type && is_literal) return text.str() + (wanted == Precision::single ? "f" : "");
  if (!type && wanted == Precision::single && has_float_twin(constant, text, parsed))
    return text.str() + "_F";
  const std::string cast = "(" + type.value_or(wanted == Precision::single ? "float" : "double") + ")";
  return is_literal ? cast + text.str() : cast + "(" + text.str() + ")";
}

std::optional<report::Fix> fix_for(const frontend::Parsed& parsed, const Operands& operands) {
  if (operands.variables.empty()) return std::nullopt;
  const Precision wanted = precision_of(operands.variables[0]->getType());
  std::optional<std::string> type;
  for (const Expr* variable : operands.variables) {
    if (precision_of(variable->getType()) != wanted) return std::nullopt;
    if (!type) type = own_type_name(parsed, *variable);
  }
  if (type && type->empty()) return std::nullopt;

  report::Fix fix{report::Safety::safe};
  for (const Expr* constant : operands.constants) {
    if (precision_of(constant->getType()) == wanted) continue;
    const auto range = CharSourceRange::getTokenRange(constant->getSourceRange());
    const std::string text = converted(*constant, wanted, type, parsed);
    const auto edit = parsed.edit(range, text);
    if (!edit || (wanted == Precision::single && !fits_float(*constant, parsed.ast))) return std::nullopt;
    fix.edits.push_back(*edit);
    fix.description += (fix.description.empty() ? "write " : ", ") + text;
  }
  return fix.edits.empty() ? std::nullopt : std::optional(fix);
}

// The error of a call is at its name, and that of an operator between its operands.
bool is_refusal_at(const clang::RecoveryExpr& refused, const frontend::Problem& problem,
                   const clang::SourceManager& sources) {
  const auto operands = refused.subExpressions();
  if (problem.id == clang::diag::err_ovl_ambiguous_call) return operands[0]->getBeginLoc() == problem.at;
  return sources.isBeforeInTranslationUnit(operands[0]->getEndLoc(), problem.at) &&
         sources.isBeforeInTranslationUnit(problem.at, operands[1]->getBeginLoc());
}

}  // namespace

void explain_mixed_precision(const frontend::Parsed& parsed,
                             llvm::MutableArrayRef<frontend::OpenclError> errors) {
  const auto may_mix = [](const frontend::Problem& problem) {
    return problem.id == clang::diag::err_ovl_ambiguous_call ||
           problem.id == clang::diag::err_opencl_scalar_type_rank_greater_than_vector_type;
  };
  if (llvm::none_of(parsed.problems, may_mix)) return;
  RefusalFinder finder;
  for (const clang::Decl* decl : parsed.declarations) finder.TraverseDecl(decl);

  for (const auto& [problem, error] : llvm::zip(parsed.problems, errors)) {
    if (!may_mix(problem)) continue;
    const auto refused = llvm::find_if(finder.found, [&](const clang::RecoveryExpr* candidate) {
      return is_refusal_at(*candidate, problem, parsed.ast.getSourceManager());
    });
    if (refused == finder.found.end()) continue;
    const auto has = [&](Precision precision) {
      return llvm::any_of((*refused)->subExpressions(),
                          [&](const Expr* operand) { return precision_of(operand->getType()) == precision; });
    };
    if (!has(Precision::single) || !has(Precision::twice)) continue;
    Operands operands;
    for (const Expr* operand : (*refused)->subExpressions()) operands.add(operand, parsed.ast);
    error.kind = frontend::OpenclError::Kind::mixed_precision;
    error.fix = fix_for(parsed, operands);
  }
}

}  // namespace kernfit::rules
