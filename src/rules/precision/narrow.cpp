// From a site to a fix: find the computations that must change together (group.h), turn them into numerics
// expressions (lift.h), judge the plain and the stable form, and spell the better one (spell.h).

#include "rules/precision/narrow.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "numerics/judge.h"
#include "numerics/rewrite.h"
#include "rules/precision/description.h"
#include "rules/precision/phases.h"
#include "rules/precision/spell.h"

namespace kernfit::rules {
namespace {

using numerics::Op;
using numerics::Verdict;
using report::Safety;

// Of one group, with its variables inlined. They take about a quarter of a second.
constexpr size_t kMostJudgedNodes = 20000;
// The finding of each site carries all the edits of its group, at about 300 bytes an edit.
constexpr size_t kMostCarriedEdits = 200000;

enum class Form { plain, stable };

Proposal no_fix(llvm::StringRef why) { return {std::nullopt, "no automatic fix: " + why.str()}; }

enum class Rank { no_fix, withheld, applied };

Rank rank(const Proposal& proposal) {
  if (!proposal.fix) return Rank::no_fix;
  return proposal.fix->safety == Safety::unsafe ? Rank::withheld : Rank::applied;
}

std::vector<const clang::Expr*> float_operands(const Lifted& lifted) {
  std::vector<const clang::Expr*> operands;
  for (const Origin& source : lifted.origins)
    if (source.operands.empty() && is_float(source.core->getType())) operands.push_back(source.core);
  return operands;
}

std::vector<const clang::Expr*> float_stores(const Group& group, const Body& body) {
  std::vector<const clang::Expr*> data;
  for (const Site* site : group.sites) {
    const auto* conversion = clang::dyn_cast_or_null<clang::CastExpr>(user_of(*site->expr, body));
    if (!conversion || !is_float(conversion->getType())) continue;
    const auto* store = clang::dyn_cast_or_null<clang::BinaryOperator>(body.parent(*conversion));
    data.push_back(store && store->isAssignmentOp() ? store->getLHS() : conversion);
  }
  return data;
}

bool calls_function(const numerics::Expr& expr) {
  return numerics::contains(expr, [](const numerics::Expr& node) {
    const numerics::Operation& row = numerics::operation(node.op);
    return node.wide && numerics::is_function(node.op) && row.cuda_ulps > 0.5;
  });
}

bool is_shared(const Group& group, const Splices& splices, const Body& body) {
  const clang::SourceManager& sources = body.ast().getSourceManager();
  const unsigned start =
      sources.getFileOffset(sources.getExpansionLoc(root_of(*group.sites.front(), body).getBeginLoc()));
  return !group.variables.empty() || llvm::any_of(splices, [&](const Splice& splice) {
    return splice.extent.begin < splice.extent.end && splice.extent.end <= start;
  });
}

// The choice between the plain and the stable form of one group.
class FormChooser {
 public:
  FormChooser(const Group& group, const Lifted& lifted, const FloatType& precision, const Body& body,
              const Conditions& conditions)
      : group_(group),
        lifted_(lifted),
        precision_(precision),
        body_(body),
        conditions_(conditions),
        arithmetic_{body.ast().getLangOpts().OpenCL ? numerics::Library::opencl : numerics::Library::cuda,
                    conditions.fast_math} {}

  Proposal best() const {
    const numerics::Freedom freedom{.gpu_functions = !conditions_.also_on_host,
                                    .operators = !precision_.varies,
                                    .avoid_pow = conditions_.fast_math};
    std::vector<numerics::Expr> plain;
    std::vector<numerics::Expr> stable;
    for (const numerics::Expr& root : lifted_.roots) {
      plain.push_back(conditions_.demotes_double ? root
                                                 : with_directed_comparisons(root, lifted_.inputs, freedom));
      stable.push_back(with_stable_forms(plain.back(), lifted_.inputs, freedom));
    }
    Proposal simple = attempt(plain, Form::plain);
    if ((simple.fix && simple.fix->safety == Safety::safe) ||
        std::ranges::equal(plain, stable, numerics::same))
      return simple;
    Proposal better = attempt(stable, Form::stable);
    return rank(better) >= rank(simple) ? better : simple;
  }

 private:
  Proposal attempt(llvm::ArrayRef<numerics::Expr> roots, Form form) const {
    const auto splices = spell(roots, lifted_, group_, body_, precision_);
    auto edits = splices ? to_edits(*splices, body_.parsed()) : std::nullopt;
    if (!edits)
      return no_fix(
          "the double is inside a macro that other code may share; change the macro, or use a function");
    if (edits->empty()) return {};
    if (edits->size() * roots.size() > kMostCarriedEdits)
      return no_fix("too many statements share its double variables");
    report::Fix fix{Safety::safe, "the target demotes double to float anyway",
                    describe_change(group_, *splices, body_), std::move(*edits)};
    const bool shared = is_shared(group_, *splices, body_);
    if (conditions_.demotes_double) return {fix, "", shared};

    std::vector<numerics::Input> inputs = lifted_.inputs;
    const auto verdict = judge(roots, inputs);
    if (!verdict) return no_fix("the computation has too many steps to be judged");
    // A stable form may be exact in itself, but it is not what was written.
    const bool moved = form == Form::stable && verdict->safety != Safety::unsafe && verdict->bound == 0;
    const Verdict stated = moved ? Verdict{Safety::rounding, numerics::Measure::result, 1} : *verdict;
    fix.safety = stated.safety;
    fix.effect = numerics::describe(stated, inputs);
    if (fix.safety == Safety::rounding && conditions_.fast_math && llvm::any_of(roots, calls_function))
      fix.effect += ", plus the error of fast math";
    return {fix, numerics::advice(stated.hazard).str(), shared};
  }

  // The worst of the values that leave the group.
  std::optional<Verdict> judge(llvm::ArrayRef<numerics::Expr> roots,
                               std::vector<numerics::Input>& inputs) const {
    Verdict verdict;
    size_t nodes = 0;
    for (const auto [index, site] : llvm::enumerate(group_.sites)) {
      if (site->sink == Site::Sink::variable) continue;
      auto inlined = inline_variables(index, roots, lifted_, group_, body_, inputs);
      if (inlined) nodes += size(inlined->expr);
      if (!inlined || nodes > kMostJudgedNodes) return std::nullopt;
      if (inlined->carried) return Verdict{.safety = Safety::unsafe, .hazard = numerics::Hazard::carried};
      verdict = worse(verdict, judge(with_extrema(std::move(inlined->expr)), *site, inputs));
      if (verdict.safety == Safety::unsafe) break;
    }
    return verdict;
  }

  Verdict judge(numerics::Expr expr, const Site& site, llvm::ArrayRef<numerics::Input> inputs) const {
    if (site.sink == Site::Sink::integer)
      expr = site.destination->isBooleanType()
                 ? numerics::apply(Op::not_equal, {std::move(expr), numerics::constant(0)})
                 : numerics::apply(Op::to_integer, {std::move(expr)});
    const bool angle = llvm::any_of(inputs, [](const numerics::Input& input) { return input.grows; }) &&
                       becomes_angle(*site.expr, body_);
    const Verdict verdict = (angle ? numerics::judge_angle : numerics::judge)(expr, inputs, arithmetic_);
    // On the way to half, the value is now rounded twice.
    const Verdict rounded_twice{Safety::rounding, numerics::Measure::result, 1};
    const bool to_half = site.sink == Site::Sink::narrow_float && !is_float(site.destination);
    return to_half ? worse(verdict, rounded_twice) : verdict;
  }

  const Group& group_;
  const Lifted& lifted_;
  const FloatType& precision_;
  const Body& body_;
  const Conditions& conditions_;
  numerics::Arithmetic arithmetic_;
};

Proposal best_proposal(const Group& group, const Sites& sites, const Body& body,
                       const FloatTypeFinder& finder, const Conditions& conditions) {
  if (!group.obstacle.empty()) return no_fix(group.obstacle);
  const Lifted lifted = lift(group, sites, body, Uniforms::narrow);
  const auto precision = finder.of(float_operands(lifted), float_stores(group, body));
  if (!precision) return no_fix("the type depends on the template's arguments, and has no name here");
  Proposal chosen = FormChooser(group, lifted, *precision, body, conditions).best();
  const auto is_double_input = [](const numerics::Input& input) {
    return input.kind == numerics::Input::Kind::wide;
  };
  if (rank(chosen) == Rank::applied || llvm::none_of(lifted.inputs, is_double_input)) return chosen;
  Proposal other =
      FormChooser(group, lift(group, sites, body, Uniforms::keep_double), *precision, body, conditions)
          .best();
  return rank(other) > rank(chosen) ? other : chosen;
}

}  // namespace

Proposal Narrower::propose(const Site& site) {
  if (const auto known = proposals_.lookup(&site)) return *known;
  const Group group = group_around(site, sites_, body_);
  const auto proposal =
      std::make_shared<const Proposal>(best_proposal(group, sites_, body_, finder_, conditions_));
  for (const Site* member : group.sites) proposals_[member] = proposal;
  return *proposal;
}

}  // namespace kernfit::rules
