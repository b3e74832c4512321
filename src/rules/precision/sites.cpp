#include "rules/precision/sites.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/opencl/opencl.h"

namespace kernfit::rules {
namespace {

using Sink = Site::Sink;
using llvm::dyn_cast;
using llvm::isa;

bool is_double(const clang::Expr* expr) { return expr && analysis::is_double(expr->getType()); }

Sink sink_for(clang::QualType destination) {
  if (is_narrow_float(destination)) return Sink::narrow_float;
  return destination->isIntegralOrEnumerationType() ? Sink::integer : Sink::stays_double;
}

bool rounds_to_integer(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  return callee && callee->getIdentifier() && call.getNumArgs() == 1 &&
         llvm::is_contained({"lround", "llround", "lrint", "llrint"}, callee->getName());
}

class Collector {
 public:
  explicit Collector(const Body& body)
      : body_(body), terms_(body, [this](const clang::Stmt* part) { visit(part); }) {}

  Sites run() && {
    for (const clang::Stmt* code : code_of(body_.function())) visit(code);
    return std::move(sites_);
  }

 private:
  void visit(const clang::Stmt* stmt) {
    // A lambda's body is a function of its own; sizeof and noexcept compute nothing.
    if (!stmt || isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr>(stmt)) return;
    const bool nested =
        isa<clang::Expr>(stmt) && llvm::isa_and_nonnull<clang::Expr, clang::DeclStmt>(statement_);
    const llvm::SaveAndRestore statement(statement_, nested ? statement_ : stmt);
    if (const auto* expr = dyn_cast<clang::Expr>(stmt); expr && !expr->getType().isNull())
      sites_.has_floats |= !sites_.has_floats && is_narrow_float(expr->getType()) && body_.is_live(*expr);
    if (!take(*stmt))
      for (const clang::Stmt* child : stmt->children()) visit(child);
  }

  // Whether this has dealt with the statement and all its children.
  bool take(const clang::Stmt& stmt) {
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&stmt)) {
      for (const clang::Expr* captured : lambda->capture_inits()) visit(captured);
      return true;
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) return take_declarations(*declarations);
    if (const auto* result = dyn_cast<clang::ReturnStmt>(&stmt); result && is_double(result->getRetValue()))
      return take_result(*result->getRetValue());
    if (const auto* cast = dyn_cast<clang::CastExpr>(&stmt);
        cast && !is_double(cast) && is_double(cast->getSubExpr()))
      return take_conversion(*cast);
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt); binary && take_operator(*binary))
      return true;
    if (take_half_conversion(stmt)) return true;
    if (const auto* call = dyn_cast<clang::CallExpr>(&stmt);
        call && (frontend::is_opencl_conversion(*call) || rounds_to_integer(*call)) &&
        is_double(call->getArg(0)))
      return add(converted(*call->getArg(0), call->getType()));
    const auto* expr = dyn_cast<clang::Expr>(&stmt);
    return is_double(expr) && add({expr, terms_.build(*expr)});
  }

  bool take_declarations(const clang::DeclStmt& declarations) {
    for (const clang::Decl* decl : declarations.decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(decl);
      const clang::Expr* value = variable ? variable->getInit() : nullptr;
      if (!value || variable->isConstexpr()) continue;
      if (is_double(value) && terms_.is_plain_variable(*variable))
        add({value, terms_.build(*value), Sink::variable, {}, variable, &declarations});
      else
        visit(value);
    }
    return true;
  }

  bool take_result(const clang::Expr& value) {
    const auto takes_double = [](const clang::ParmVarDecl* parameter) {
      return parameter->getType().getNonReferenceType()->isDoubleType();
    };
    const bool deduced = body_.function().getDeclaredReturnType()->getContainedAutoType() &&
                         llvm::none_of(body_.function().parameters(), takes_double);
    return add({&value, terms_.build(value), deduced ? Sink::deduced_result : Sink::stays_double});
  }

  bool take_conversion(const clang::CastExpr& cast) {
    if (cast.getCastKind() == clang::CK_ToVoid)
      return isa<clang::DeclRefExpr>(cast.getSubExpr()->IgnoreParenImpCasts());
    const auto* implicit = dyn_cast<clang::ImplicitCastExpr>(&cast);
    Site site = converted(*cast.getSubExpr(), cast.getType());
    site.explicit_cast = !implicit || implicit->isPartOfExplicitCast();
    return add(std::move(site));
  }

  // __half and its kin take a double through a constructor or an assignment operator.
  bool take_half_conversion(const clang::Stmt& stmt) {
    const clang::Expr* value = nullptr;
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(&stmt); made && made->getNumArgs() == 1)
      value = made->getArg(0);
    const auto* assigned = dyn_cast<clang::CXXOperatorCallExpr>(&stmt);
    if (assigned && assigned->isAssignmentOp()) value = assigned->getArg(1);
    if (!is_double(value) || !is_narrow_float(llvm::cast<clang::Expr>(stmt).getType())) return false;
    if (assigned) visit(assigned->getArg(0));
    return add(converted(*value, llvm::cast<clang::Expr>(stmt).getType()));
  }

  bool take_operator(const clang::BinaryOperator& binary) {
    if (binary.isTypeDependent() || binary.containsErrors()) return false;
    const clang::Expr& left = *binary.getLHS();
    const clang::Expr& right = *binary.getRHS();
    const auto computation = computation_of(binary, body_.parsed());
    if (computation && binary.isComparisonOp() && is_double(&left))
      return add({&binary, terms_.build(binary, *computation), Sink::comparison});
    if (!binary.isAssignmentOp() || !is_double(&right)) return false;
    const clang::VarDecl* variable = variable_of(left);
    if (variable && !terms_.is_plain_variable(*variable)) variable = nullptr;
    if (!computation && !variable) visit(&left);
    return add({computation ? &binary : &right,
                computation ? terms_.build(binary, *computation) : terms_.build(right),
                variable ? Sink::variable : sink_for(left.getType()), left.getType(), variable,
                variable ? &binary : nullptr});
  }

  Site converted(const clang::Expr& value, clang::QualType destination) {
    return {&value, terms_.build(value), sink_for(destination), destination};
  }

  bool add(Site found) {
    Site& site = sites_.all.emplace_back(std::move(found));
    site.statement = statement_;
    site.reachable = body_.is_live(*site.expr);
    if (site.expr->containsErrors()) site.sink = Sink::stays_double;
    if (site.variable) sites_.definitions[site.variable].push_back(&site);
    for_each_term(site.term, [&](const Term& term) {
      if (term.decl || term.computes()) sites_.containing[term.expr] = &site;
    });
    return true;
  }

  const Body& body_;
  TermBuilder terms_;
  Sites sites_;
  const clang::Stmt* statement_ = nullptr;
};

}  // namespace

Sites sites_of(const Body& body) { return Collector(body).run(); }

}  // namespace kernfit::rules
