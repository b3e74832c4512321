// From a site to a fix: find the sites that must change together (group.h) and what their results are used
// for (consumers.h), turn them into numerics expressions (lift.h), prove what can be proved of each form that
// they could take (numerics/judge.h), and spell the best one (spell.h).

#include "rules/precision/narrow.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include "numerics/judge.h"
#include "numerics/rewrite.h"
#include "rules/include_places.h"
#include "rules/precision/description.h"
#include "rules/precision/spell.h"

namespace kernfit::rules {
namespace {

using numerics::Demand;
using numerics::Op;
using numerics::Verdict;
using report::Safety;

// Of one group, with its variables inlined.
constexpr size_t kMostJudgedNodes = 20000;
// The finding of each site carries all the edits of its group, at about 300 bytes an edit.
constexpr size_t kMostCarriedEdits = 200000;

Proposal no_fix(llvm::StringRef why) { return {std::nullopt, "no automatic fix: " + why.str()}; }

// Lower is better.
int rank(const Proposal& proposal) {
  return static_cast<int>(proposal.fix ? proposal.fix->safety : Safety::unsafe) + !proposal.fix;
}

std::vector<const clang::Expr*> float_operands(const Lifted& lifted) {
  std::vector<const clang::Expr*> operands;
  for (const Origin& source : lifted.origins)
    if (source.operands.empty() && is_narrow_float(source.core->getType())) operands.push_back(source.core);
  return operands;
}

std::vector<const clang::Expr*> float_stores(const Group& group, const Body& body) {
  std::vector<const clang::Expr*> data;
  for (const Site* site : group.sites) {
    const auto* conversion = clang::dyn_cast_or_null<clang::CastExpr>(user_of(*site->expr, body));
    if (!conversion || !is_float(conversion->getType())) continue;
    // A half type takes the float through its constructor.
    const clang::Expr* value = conversion;
    const auto* user = clang::dyn_cast_or_null<clang::Expr>(body.parent(*value));
    const auto converts = [](const clang::Expr* node) {
      return node && is_narrow_float(node->getType()) && node->getType()->isRecordType() &&
             clang::isa<clang::CXXConstructExpr, clang::CastExpr, clang::MaterializeTemporaryExpr>(node);
    };
    for (; converts(user); user = clang::dyn_cast_or_null<clang::Expr>(body.parent(*value))) value = user;
    if (user && is_assignment(*user))
      value = clang::isa<clang::CallExpr>(user) ? clang::cast<clang::CallExpr>(user)->getArg(0)
                                                : clang::cast<clang::BinaryOperator>(user)->getLHS();
    data.push_back(value);
  }
  return data;
}

// A template may have instantiations, and a function uses of its variables, in the code that was not read.
bool depends_on_unread_code(const Body& body) {
  const clang::FunctionDecl& function = body.function();
  const clang::SourceManager& sources = body.ast().getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(function.getBody()->getSourceRange());
  return llvm::any_of(body.parsed().problems, [&](const frontend::Problem& problem) {
    return is_generic_in_types(function) ||
           (problem.at.isValid() &&
            sources.isPointWithin(sources.getExpansionLoc(problem.at), range.getBegin(), range.getEnd()));
  });
}

// The edit that includes a header ahead of the function, unless its file does so already.
std::vector<report::Edit> inclusion_of(const std::string& header, const Body& body) {
  const clang::SourceManager& sources = body.ast().getSourceManager();
  const auto [file, offset] = sources.getDecomposedExpansionLoc(body.function().getBeginLoc());
  if (body.unit().get<IncludePlaces>().mentions(file, header)) return {};
  return to_edits({body.unit().get<IncludePlaces>().include_before(file, offset, header)}, body.parsed())
      .value_or(std::vector<report::Edit>());
}

}  // namespace

// The forms that one group could take in float.
class Narrower::Forms {
 public:
  Forms(const Narrower& owner, const Group& group, llvm::ArrayRef<Consumers> consumers, const Lifted& lifted,
        const FloatType& type)
      : group_(group),
        consumers_(consumers),
        lifted_(lifted),
        type_(type),
        body_(owner.body_),
        deployment_(owner.deployment_),
        arithmetic_{body_.ast().getLangOpts().OpenCL ? numerics::Library::opencl : numerics::Library::cuda,
                    deployment_.fast_math} {}

  // sinpi(1) is zero and sin(M_PI) is not, which matters to a divisor, a logarithm or a sign.
  bool minds_exact_zeros() const {
    using numerics::Op;
    const auto is_periodic = [](const numerics::Expr& part) {
      return part.op == Op::sin || part.op == Op::cos;
    };
    const auto is_singular = [&](const numerics::Expr& part) {
      const bool in_first =
          llvm::is_contained({Op::log, Op::log2, Op::log10, Op::rsqrt, Op::sign, Op::atan2}, part.op) ||
          (part.op == Op::pow && !(part[1].op == Op::constant && part[1].value > 0));
      const bool in_second = llvm::is_contained({Op::divide, Op::copysign, Op::atan2}, part.op);
      return (in_first && contains(part[0], is_periodic)) || (in_second && contains(part[1], is_periodic));
    };
    return llvm::any_of(
               consumers_,
               [](const Consumers& each) { return each.demand != Demand::bounded || each.minds_sign; }) ||
           llvm::any_of(lifted_.roots,
                        [&](const numerics::Expr& root) { return contains(root, is_singular); });
  }

  Proposal best() const {
    if (auto moves = only_moving_floats()) return std::move(*moves);
    const bool is_cuda_device = !deployment_.also_on_host && arithmetic_.library == numerics::Library::cuda;
    const numerics::RewriteOptions options{.gpu_functions = !deployment_.also_on_host && !minds_exact_zeros(),
                                           .operators = !type_.varies && !lifted_.is_configurable,
                                           .directed_rounding = is_cuda_device && !type_.varies &&
                                                                !deployment_.fast_math &&
                                                                group_.variables.empty(),
                                           .avoid_pow = deployment_.fast_math};
    Roots plain;
    Roots stable;
    Roots ordered;
    Roots fused;
    for (const numerics::Expr& root : lifted_.roots) {
      plain.push_back(deployment_.demotes_double ? root
                                                 : with_directed_comparisons(root, lifted_.inputs, options));
      stable.push_back(with_stable_forms(plain.back(), lifted_.inputs, options));
      ordered.push_back(with_ordered_products(stable.back(), lifted_.inputs));
      // Without the instruction, as on some hosts and OpenCL devices, an fma is slow.
      fused.push_back(is_cuda_device ? with_fused_sum(ordered.back()) : ordered.back());
    }
    Proposal chosen = attempt(plain, false);
    // Another form computes something else in the last bit, however accurate it is.
    const bool must_be_exact =
        llvm::any_of(consumers_, [](const Consumers& each) { return each.demand == Demand::exact; }) ||
        llvm::any_of(group_.sites, [](const Site* site) { return site->sink == Site::Sink::integer; });
    if (rank(chosen) == static_cast<int>(Safety::safe)) return chosen;
    if (const auto directed = options.directed_rounding ? directed_form() : std::nullopt)
      if (Proposal other = attempt({*directed}, false);
          rank(other) < std::min(rank(chosen), static_cast<int>(Safety::unsafe)))
        return other;
    if (must_be_exact) return chosen;
    if (!std::ranges::equal(plain, stable, numerics::same))
      if (Proposal other = attempt(stable, true); rank(other) <= rank(chosen)) chosen = std::move(other);
    if (rank(chosen) > static_cast<int>(Safety::rounding) &&
        !std::ranges::equal(stable, ordered, numerics::same))
      if (Proposal other = attempt(ordered, true);
          rank(other) < std::min(rank(chosen), static_cast<int>(Safety::unsafe)))
        chosen = std::move(other);
    if (rank(chosen) == static_cast<int>(Safety::likely) &&
        !std::ranges::equal(ordered, fused, numerics::same))
      if (Proposal other = attempt(fused, true); rank(other) < rank(chosen)) chosen = std::move(other);
    return chosen;
  }

 private:
  using Roots = std::vector<numerics::Expr>;

  // (int)(x + 0.5) is (int)__fadd_rz(x, 0.5f).
  std::optional<numerics::Expr> directed_form() const {
    const Site& site = *group_.sites.front();
    if (group_.sites.size() != 1 || site.sink != Site::Sink::integer || site.destination->isBooleanType() ||
        !type_.plain() || type_.with_half)
      return std::nullopt;
    return with_directed_arithmetic(lifted_.roots.front(), lifted_.inputs);
  }

  // Double variables that only ever hold floats need no proof, even where a loop carries them.
  std::optional<Proposal> only_moving_floats() const {
    const auto keeps_floats = [](const Site* site) {
      return site->sink == Site::Sink::variable || site->sink == Site::Sink::comparison ||
             (site->sink == Site::Sink::narrow_float && is_float(site->destination));
    };
    const auto holds_float = [&](const numerics::Expr& leaf) {
      const Origin& source = lifted_.origins[*leaf.origin];
      return source.retyped || is_float(source.core->getType());
    };
    // NVRTC has no INFINITY.
    if (group_.variables.empty() || type_.varies || body_.parsed().embedding || lifted_.is_configurable ||
        !llvm::all_of(group_.sites, keeps_floats))
      return std::nullopt;
    const auto roots = numerics::as_moves_of_floats(lifted_.roots, holds_float);
    if (!roots) return std::nullopt;
    Proposal proposal = spelt(*roots);
    if (!proposal.fix) return std::nullopt;
    const bool is_unchanged = std::ranges::equal(*roots, lifted_.roots, numerics::same);
    proposal.fix->safety = is_unchanged ? Safety::safe : Safety::rounding;
    proposal.fix->effect = is_unchanged ? "the same bits for every input" : "the same bits for finite inputs";
    return proposal;
  }

  // The edits for one form, not yet judged.
  Proposal spelt(const Roots& roots) const {
    const auto splices = spell(roots, lifted_, group_, body_, type_);
    auto edits = splices ? to_edits(*splices, body_.parsed()) : std::nullopt;
    if (!edits)
      return no_fix(
          "the double is inside a macro that other code may share; change the macro, or use a function");
    if (edits->empty()) return {};
    if (!type_.header.empty()) llvm::append_range(*edits, inclusion_of(type_.header, body_));
    if (edits->size() * roots.size() > kMostCarriedEdits)
      return no_fix("too many statements share its double variables");
    report::Fix fix{Safety::safe, "the target demotes double to float anyway",
                    describe_change(group_, *splices, body_), std::move(*edits)};
    return {std::move(fix), "", type_.varies};
  }

  Proposal attempt(const Roots& roots, bool rewritten) const {
    Proposal proposal = spelt(roots);
    if (!proposal.fix || deployment_.demotes_double) return proposal;
    report::Fix& fix = *proposal.fix;
    std::vector<numerics::Input> inputs = lifted_.inputs;
    const auto verdict = judge(roots, rewritten, inputs);
    if (!verdict)
      return no_fix("the computation has too many steps for a proof, or a loop carries one of its doubles");
    fix.safety = verdict->safety;
    fix.effect = numerics::describe(*verdict, inputs);
    if (fix.safety == Safety::likely) fix.assumption = llvm::join(verdict->assumptions, ", and ");
    // The proof is for this build's constants, and for the instantiations that this build has.
    if (fix.safety == Safety::safe &&
        (lifted_.is_configurable || (body_.function().isTemplateInstantiation() && !type_.varies &&
                                     (type_.is_of_result || has_dependent_store())))) {
      fix.safety = Safety::rounding;
      fix.effect = "the same bits in this configuration";
    }
    proposal.note = numerics::advice(verdict->hazard);
    return proposal;
  }

  bool has_dependent_store() const {
    return llvm::any_of(group_.sites, [](const Site* site) {
      return !site->destination.isNull() && site->destination->getAs<clang::SubstTemplateTypeParmType>();
    });
  }

  // The worst of the values that leave the group.
  std::optional<Verdict> judge(const Roots& roots, bool rewritten,
                               std::vector<numerics::Input>& inputs) const {
    Verdict verdict;
    size_t nodes = 0;
    for (const auto [index, site, consumers] : llvm::enumerate(group_.sites, consumers_)) {
      if (site->sink == Site::Sink::variable) continue;
      auto inlined = inline_variables(index, roots, lifted_, group_, body_, inputs);
      if (inlined) nodes += size(*inlined);
      if (!inlined || nodes > kMostJudgedNodes) return std::nullopt;
      verdict = worse(verdict, judge(with_extrema(std::move(*inlined)), *site, consumers, rewritten, inputs));
      if (verdict.safety == Safety::unsafe) break;
    }
    return verdict;
  }

  Verdict judge(numerics::Expr expr, const Site& site, const Consumers& consumers, bool rewritten,
                llvm::ArrayRef<numerics::Input> inputs) const {
    if (site.sink == Site::Sink::integer)
      expr = site.destination->isBooleanType()
                 ? numerics::apply(Op::not_equal, {std::move(expr), numerics::constant(0)})
                 : numerics::apply(Op::to_integer, {std::move(expr)});
    expr.is_short = expr.op == Op::to_integer && site.destination->isIntegerType() &&
                    body_.ast().getIntWidth(site.destination) <= 16;
    Verdict verdict = numerics::judge(expr, inputs, arithmetic_, consumers.demand);
    if (verdict.safety == Safety::unsafe) return explained(std::move(verdict), expr, consumers, inputs);
    // On the way to a half type, the value is now rounded twice.
    const bool to_half = site.sink == Site::Sink::narrow_float && !is_float(site.destination);
    const bool may_fuse = consumers.is_added && expr.op == Op::multiply;
    if (rewritten || to_half || may_fuse) verdict = worse(verdict, {Safety::rounding, {1}});
    if (verdict.bound.ulps == 0) return verdict;
    if (consumers.demand == Demand::exact)
      return {.safety = Safety::unsafe, .hazard = numerics::Hazard::inexact, .use = consumers.use};
    for (const std::string& assumption : consumers.assumptions) verdict.assume(assumption);
    // A factor of 0.9999999 matters only over millions of steps, each of which would add its rounding.
    const auto is_near_one = [](const numerics::Expr& part) {
      return part.wide && part.op == Op::constant && numerics::is_near_one(part.value);
    };
    if (consumers.updates_in_place && numerics::contains(expr, is_near_one))
      verdict.assume("later launches do not repeat this update thousands of times");
    if (verdict.bound.of_term)
      for (const std::string& assumption : consumers.assumptions_if_cancelled) verdict.assume(assumption);
    return verdict;
  }

  // Where a use of the value is what rules the fix out, says so.
  Verdict explained(Verdict verdict, const numerics::Expr& expr, const Consumers& consumers,
                    llvm::ArrayRef<numerics::Input> inputs) const {
    using numerics::Hazard;
    if (consumers.demand != Demand::exact ||
        (verdict.hazard != Hazard::inexact && verdict.hazard != Hazard::comparison))
      return verdict;
    verdict.hazard = Hazard::inexact;
    verdict.use = consumers.use;
    if (!consumers.is_truncated && !consumers.is_growing_phase) return verdict;
    const numerics::Expr stored{.op = Op::copy, .wide = false, .operands = {expr}};
    const numerics::Expr used = numerics::apply(consumers.is_truncated ? Op::to_integer : Op::sin, {stored});
    if (auto witness = numerics::witness_for(used, inputs, arithmetic_)) verdict.witness = std::move(witness);
    if (consumers.is_growing_phase) {
      verdict.hazard = Hazard::growing_phase;
      verdict.use.clear();
    }
    return verdict;
  }

  const Group& group_;
  llvm::ArrayRef<Consumers> consumers_;  // of each site
  const Lifted& lifted_;
  const FloatType& type_;
  const Body& body_;
  const Deployment& deployment_;
  numerics::Arithmetic arithmetic_;
};

Proposal Narrower::best_proposal(const Group& group, std::vector<const Site*>& absorbed) {
  if (!group.obstacle.empty()) return no_fix(group.obstacle);
  if (depends_on_unread_code(body_))
    return no_fix("part of this file could not be analysed, and may use this code with other types");
  const InputAnalysis& analysis = inputs_.of(body_);
  Lifted lifted = lift(group, sites_, body_, analysis, {});
  const auto type = finder_.of(float_operands(lifted), float_stores(group, body_));
  if (!type) return no_fix("the type depends on the template's arguments, and has no name here");
  LiftOptions options{.opaque_floats = type->with_half};
  if (options.opaque_floats) lifted = lift(group, sites_, body_, analysis, options);

  for (const Origin& origin : lifted.origins)
    if (const Site* site = origin.operands.empty() ? nullptr : sites_.containing.lookup(origin.core))
      absorbed.push_back(site);

  std::vector<Consumers> consumers;
  consumers.reserve(group.sites.size());
  for (const Site* site : group.sites)
    consumers.push_back(site->sink == Site::Sink::variable || deployment_.demotes_double
                            ? Consumers()
                            : inputs_.consumers_of(*site, body_));
  Proposal chosen = Forms(*this, group, consumers, lifted, *type).best();
  const auto is_double_input = [](const numerics::Input& input) {
    return input.kind == numerics::Input::Kind::wide;
  };
  if (rank(chosen) <= static_cast<int>(Safety::rounding) || llvm::none_of(lifted.inputs, is_double_input))
    return chosen;
  options.keeps_uniforms = true;
  const Lifted with_uniforms = lift(group, sites_, body_, analysis, options);
  // Outside a kernel, a cast around the whole computation would only hide it.
  if (!frontend::is_kernel(body_.function()) &&
      llvm::all_of(with_uniforms.roots, [](const numerics::Expr& root) { return root.operands.empty(); }))
    return chosen;
  Proposal other = Forms(*this, group, consumers, with_uniforms, *type).best();
  const bool assumes_less = rank(other) == rank(chosen) && other.fix &&
                            other.fix->assumption.size() < chosen.fix->assumption.size();
  return rank(other) < rank(chosen) || assumes_less ? other : chosen;
}

Proposal Narrower::propose(const Site& site) {
  if (const auto known = proposals_.lookup(&site)) return *known;
  const Group group = group_around(site, sites_, body_);
  std::vector<const Site*> absorbed;
  const auto proposal = std::make_shared<const Proposal>(best_proposal(group, absorbed));
  proposals_[&site] = proposal;
  for (const Site* member : group.sites) proposals_[member] = proposal;
  if (rank(*proposal) < static_cast<int>(Safety::unsafe))
    for (const Site* inner : absorbed) proposals_[inner] = proposal;
  return *proposal;
}

}  // namespace kernfit::rules
