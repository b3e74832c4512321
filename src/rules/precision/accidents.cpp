#include "rules/precision/accidents.h"

#include <llvm/ADT/IntEqClasses.h>

#include "rules/precision/intent.h"

namespace kernfit::rules {
namespace {

using Kind = Term::Kind;
using Sink = Site::Sink;
using numerics::Op;

// What is known of a set of sites that share variables.
struct Component {
  bool deliberate = false;
  bool floats_in = false;
  bool floats_out = false;     // other than through a cast of parameters and constants, which is the cure
  bool has_variables = false;  // that are given their value elsewhere
  bool costs = false;          // some result needs double instructions
};

class Classifier {
 public:
  Classifier(const Sites& sites, const Body& body, const Optimiser& optimiser)
      : sites_(sites), optimiser_(optimiser), residuals_(body), classes_(sites.all.size()) {
    for (const auto& [index, site] : llvm::enumerate(sites.all)) {
      if (!site.reachable) continue;
      if (site.variable) join(site.variable, index);
      for_each_term(site.term, [&](const Term& part) {
        if (part.kind == Kind::variable) join(part.decl, index);
      });
      if (site.variable && body.only_value(*site.variable)) values_[site.variable] = &site.term;
    }
    classes_.compress();
    components_.resize(classes_.getNumClasses());
    for (const auto& [index, site] : llvm::enumerate(sites.all))
      if (site.reachable) describe(site, components_[classes_[index]]);
  }

  Intent intent_of(size_t index) const {
    const Site& site = sites_.all[index];
    const Component& component = components_[classes_[index]];
    if (!site.reachable) return Intent::harmless;
    if (component.deliberate) return Intent::deliberate;
    if (!component.floats_in && !component.floats_out && (component.has_variables || !sites_.has_floats))
      return Intent::no_floats;
    // A bare variable or a bare conversion is no computation; the expressions around it are.
    const bool computes =
        site.term.computes() && (site.sink == Sink::variable ? resolved(site.term).computes() : costs(site));
    return component.costs && computes ? Intent::accidental : Intent::harmless;
  }

 private:
  void join(const clang::ValueDecl* variable, size_t site) {
    classes_.join(first_site_.try_emplace(variable, site).first->second, site);
  }

  // The term as the optimiser sees it, with the values of variables that are set once put in their place.
  // Whether an expression is narrowed shows within its top few levels.
  Term resolved(const Term& term, int levels = 4) const {
    if (levels == 0)
      return {term.kind == Kind::constant ? Kind::constant : Kind::call, term.expr, term.value};
    if (const Term* value = term.kind == Kind::variable ? values_.lookup(term.decl) : nullptr)
      return resolved(*value, levels - 1);
    Term result{term.kind, term.expr, term.value, term.decl, {}, term.op};
    for (const Term& operand : term.operands) result.operands.push_back(resolved(operand, levels - 1));
    const auto is_constant = [](const Term& operand) { return operand.kind == Kind::constant; };
    if (term.computes() && !term.is(Op::select) && llvm::all_of(result.operands, is_constant) &&
        is_folded(term.op, result.operands.front().value))
      result.kind = Kind::constant;
    return result;
  }

  bool costs(const Site& site) const {
    const Term term = resolved(site.term);
    if (site.sink == Sink::comparison)
      return !is_narrowed_comparison(term.operands[0], term.operands[1], optimiser_);
    if (site.sink == Sink::integer) return term.kind != Kind::constant;
    return !is_narrowed(term, optimiser_);
  }

  bool is_residual(const Term& term) const {
    const auto rounds = [&](const Term& narrow, const Term& wide) {
      return narrow.kind == Kind::promoted && residuals_.is_rounding_of(*narrow.expr, *wide.expr);
    };
    return term.is(Op::subtract) &&
           (rounds(term.operands[0], term.operands[1]) || rounds(term.operands[1], term.operands[0]));
  }

  void describe(const Site& site, Component& component) const {
    bool floats_in = false;
    bool has_variables = false;
    for_each_term(site.term, [&](const Term& part) {
      component.deliberate |= part.kind == Kind::deliberate || is_residual(part);
      floats_in |= part.kind == Kind::promoted;
      has_variables |= part.kind == Kind::variable;
    });
    component.floats_in |= floats_in;
    component.has_variables |= has_variables;
    component.floats_out |= site.sink == Sink::narrow_float && !(site.explicit_cast && has_variables);
    component.deliberate |= site.sink == Sink::stays_double;
    component.costs |= site.sink != Sink::variable && costs(site);
  }

  const Sites& sites_;
  const Optimiser& optimiser_;
  Residuals residuals_;
  llvm::IntEqClasses classes_;
  std::vector<Component> components_;
  llvm::DenseMap<const clang::ValueDecl*, size_t> first_site_;
  llvm::DenseMap<const clang::ValueDecl*, const Term*> values_;
};

}  // namespace

std::vector<Intent> classify(const Sites& sites, const Body& body, const Optimiser& optimiser) {
  const Classifier classifier(sites, body, optimiser);
  std::vector<Intent> intents(sites.all.size());
  for (const auto [index, intent] : llvm::enumerate(intents)) intent = classifier.intent_of(index);
  return intents;
}

}  // namespace kernfit::rules
