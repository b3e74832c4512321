#include "rules/precision/double_sites.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/IntEqClasses.h>

#include "frontend/opencl/opencl.h"
#include "rules/precision/double_reader.h"
#include "rules/precision/live_parts.h"
#include "rules/precision/residuals.h"

namespace kernfit::rules {
namespace {

using Kind = DoubleTerm::Kind;
using Sink = DoubleSite::Sink;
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

template <class Visit>
void each_part(const DoubleTerm& term, const Visit& visit) {
  visit(term);
  for (const DoubleTerm& operand : term.operands) each_part(operand, visit);
}

// Finds every largest double expression of a function, and where its value goes.
class Collector {
 public:
  explicit Collector(const analysis::Body& body)
      : reader(body, [this](const clang::Stmt* part) { visit(part); }), function_(body.function()) {
    for (const clang::Stmt* code : analysis::code_of(function_)) visit(code);
  }

  DoubleReader reader;
  std::vector<DoubleSite> sites;
  bool has_floats = false;

 private:
  void visit(const clang::Stmt* stmt) {
    // A lambda's body is a function of its own; sizeof and noexcept compute nothing.
    if (!stmt || isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr>(stmt)) return;
    const clang::Stmt* const outer = statement_;
    if (!isa<clang::Expr>(stmt) || !outer || !isa<clang::Expr, clang::DeclStmt>(outer)) statement_ = stmt;
    if (const auto* expr = dyn_cast<clang::Expr>(stmt); expr && !expr->getType().isNull())
      has_floats |= is_narrow_float(expr->getType());
    if (!take(*stmt))
      for (const clang::Stmt* child : stmt->children()) visit(child);
    statement_ = outer;
  }

  // Whether the statement is of a form that this handles whole.
  bool take(const clang::Stmt& stmt) {
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&stmt)) {
      for (const clang::Expr* captured : lambda->capture_inits()) visit(captured);
      return true;
    }
    if (const auto live = live_parts(stmt, reader)) {
      for (const clang::Stmt* part : *live) visit(part);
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
      return add(*call->getArg(0), sink_for(call->getType()));
    const auto* expr = dyn_cast<clang::Expr>(&stmt);
    return is_double(expr) && add(*expr, Sink::stays_double);
  }

  bool take_declarations(const clang::DeclStmt& declarations) {
    for (const clang::Decl* decl : declarations.decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(decl);
      if (!variable || !variable->getInit() || variable->isConstexpr()) continue;
      if (is_double(variable->getInit()) && reader.is_plain_variable(*variable))
        add(*variable->getInit(), Sink::variable, variable);
      else
        visit(variable->getInit());
    }
    return true;
  }

  bool take_result(const clang::Expr& value) {
    const auto takes_double = [](const clang::ParmVarDecl* parameter) {
      return parameter->getType().getNonReferenceType()->isDoubleType();
    };
    const bool deduced = function_.getDeclaredReturnType()->getContainedAutoType() &&
                         llvm::none_of(function_.parameters(), takes_double);
    return add(value, deduced ? Sink::deduced_result : Sink::stays_double);
  }

  bool take_conversion(const clang::CastExpr& cast) {
    if (cast.getCastKind() == clang::CK_ToVoid)
      return isa<clang::DeclRefExpr>(cast.getSubExpr()->IgnoreParenImpCasts());
    const auto* implicit = dyn_cast<clang::ImplicitCastExpr>(&cast);
    add(*cast.getSubExpr(), sink_for(cast.getType()));
    sites.back().explicit_cast = !implicit || implicit->isPartOfExplicitCast();
    return true;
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
    return add(*value, Sink::narrow_float);
  }

  bool take_operator(const clang::BinaryOperator& binary) {
    const clang::Expr& left = *binary.getLHS();
    const clang::Expr& right = *binary.getRHS();
    if (binary.isTypeDependent() || binary.containsErrors()) return false;
    if (binary.isComparisonOp() && is_double(&left))
      return add(binary, {Kind::call, &binary, {}, {}, {reader.read(left), reader.read(right)}},
                 Sink::comparison);
    const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&binary);
    if (!binary.isAssignmentOp() || !is_double(&right)) return false;
    const auto* name = dyn_cast<clang::DeclRefExpr>(left.IgnoreParens());
    const clang::ValueDecl* variable =
        name && reader.is_plain_variable(*name->getDecl()) ? name->getDecl() : nullptr;
    const Sink sink = variable ? Sink::variable : sink_for(left.getType());
    if (compound)
      return add(binary,
                 {kind_of(binary.getOpcode()), &binary, {}, {}, {reader.read(left), reader.read(right)}},
                 sink, variable);
    if (!variable) visit(&left);
    return add(right, sink, variable);
  }

  bool add(const clang::Expr& expr, Sink sink, const clang::ValueDecl* variable = nullptr) {
    return add(expr, reader.read(expr), sink, variable);
  }

  bool add(const clang::Expr& expr, DoubleTerm term, Sink sink, const clang::ValueDecl* variable = nullptr) {
    sites.push_back(
        {&expr, statement_, std::move(term), expr.containsErrors() ? Sink::stays_double : sink, variable});
    return true;
  }

  const clang::FunctionDecl& function_;
  const clang::Stmt* statement_ = nullptr;
};

struct Region {
  bool deliberate = false;
  bool floats_in = false;
  bool floats_out = false;     // other than through a cast of parameters and constants, which is the cure
  bool has_variables = false;  // that are given their value elsewhere
  bool costs = false;          // some result needs double instructions
};

class Judge {
 public:
  Judge(const Collector& collected, const analysis::Body& body, const Optimiser& optimiser)
      : collected_(collected), optimiser_(optimiser), residuals_(body), classes_(collected.sites.size()) {
    for (const auto& [index, site] : llvm::enumerate(collected.sites)) {
      if (site.variable) join(site.variable, index);
      each_part(site.term, [&](const DoubleTerm& part) {
        if (part.kind == Kind::variable) join(part.decl, index);
      });
      const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(site.variable);
      if (variable && body.only_value(*variable)) values_[variable] = &site.term;
    }
    classes_.compress();
    regions_.resize(classes_.getNumClasses());
    for (const auto& [index, site] : llvm::enumerate(collected.sites))
      describe(site, regions_[classes_[index]]);
  }

  bool is_accidental(size_t index) const {
    const DoubleSite& site = collected_.sites[index];
    const Region& region = regions_[classes_[index]];
    if (region.deliberate || !region.costs) return false;
    if (!region.floats_in && !region.floats_out && (region.has_variables || !collected_.has_floats))
      return false;
    // A bare variable or a bare conversion is no computation; the expressions around it are.
    if (site.sink == Sink::variable) return resolved(site.term).is_operation() && site.term.is_operation();
    return site.term.is_operation() && costs(site);
  }

 private:
  void join(const clang::ValueDecl* variable, size_t site) {
    classes_.join(first_site_.try_emplace(variable, site).first->second, site);
  }

  // The term as the optimiser sees it, with the values of variables that are set once put in their place.
  // Whether an expression is narrowed shows within its top few levels.
  DoubleTerm resolved(const DoubleTerm& term, int levels = 4) const {
    if (levels == 0)
      return {term.kind == Kind::constant ? Kind::constant : Kind::call, term.expr, term.value};
    if (const DoubleTerm* value = term.kind == Kind::variable ? values_.lookup(term.decl) : nullptr)
      return resolved(*value, levels - 1);
    DoubleTerm result{term.kind, term.expr, term.value, term.decl};
    for (const DoubleTerm& operand : term.operands) result.operands.push_back(resolved(operand, levels - 1));
    const auto is_constant = [](const DoubleTerm& operand) { return operand.kind == Kind::constant; };
    if (term.is_operation() && term.kind != Kind::select && llvm::all_of(result.operands, is_constant))
      result.kind = Kind::constant;
    return result;
  }

  bool costs(const DoubleSite& site) const {
    const DoubleTerm term = resolved(site.term);
    if (site.sink == Sink::comparison)
      return !is_narrowed_comparison(term.operands[0], term.operands[1], optimiser_);
    if (site.sink == Sink::integer) return term.kind != Kind::constant;
    return !is_narrowed(term, optimiser_);
  }

  bool is_residual(const DoubleTerm& term) const {
    const auto rounds = [&](const DoubleTerm& narrow, const DoubleTerm& wide) {
      return narrow.kind == Kind::widened && residuals_.is_rounding_of(*narrow.expr, *wide.expr);
    };
    const auto* binary = dyn_cast<clang::BinaryOperator>(term.expr);
    const bool subtracts = term.kind == Kind::add && (binary->getOpcode() == clang::BO_Sub ||
                                                      binary->getOpcode() == clang::BO_SubAssign);
    return subtracts &&
           (rounds(term.operands[0], term.operands[1]) || rounds(term.operands[1], term.operands[0]));
  }

  void describe(const DoubleSite& site, Region& region) const {
    bool floats_in = false;
    bool has_variables = false;
    each_part(site.term, [&](const DoubleTerm& part) {
      region.deliberate |= part.kind == Kind::deliberate || is_residual(part);
      floats_in |= part.kind == Kind::widened;
      has_variables |= part.kind == Kind::variable;
    });
    region.floats_in |= floats_in;
    region.has_variables |= has_variables;
    region.floats_out |= site.sink == Sink::narrow_float && !(site.explicit_cast && has_variables);
    region.deliberate |= site.sink == Sink::stays_double;
    region.costs |= site.sink != Sink::variable && costs(site);
  }

  const Collector& collected_;
  const Optimiser& optimiser_;
  Residuals residuals_;
  llvm::IntEqClasses classes_;
  std::vector<Region> regions_;
  llvm::DenseMap<const clang::ValueDecl*, size_t> first_site_;
  llvm::DenseMap<const clang::ValueDecl*, const DoubleTerm*> values_;
};

}  // namespace

std::vector<DoubleSite> accidental_sites(const analysis::Body& body, const Optimiser& optimiser) {
  Collector collected(body);
  const Judge judge(collected, body, optimiser);
  std::vector<DoubleSite> accidental;
  for (const auto& [index, site] : llvm::enumerate(collected.sites))
    if (judge.is_accidental(index)) accidental.push_back(site);
  return accidental;
}

}  // namespace kernfit::rules
