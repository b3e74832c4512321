#include "rules/launch/excess.h"

#include "analysis/card_queries.h"
#include "base/error.h"
#include "base/text.h"
#include "catalog/toolkits.h"
#include "rules/features/feature_facts.h"

namespace kernfit::rules {
namespace {

using catalog::Target;
using catalog::TargetSet;

// The pass whose code a card runs.
Target pass_for(int capability, TargetSet built) {
  std::optional<Target> best;
  for (const Target target : built.list())
    if (target.capability <= capability) best = target;
  return best.value_or(Target{capability});
}

// The plain targets of the toolkit, leaving out those for which the catalog has no limits.
TargetSet usual_targets(const catalog::Platform& platform) {
  TargetSet targets;
  for (const Target target :
       catalog::targets_of(platform.toolkit.value_or(catalog::all_toolkits().back().version)))
    if (target.suffix == catalog::Suffix::none && catalog::limits_of(target.capability))
      targets.insert(target);
  return targets;
}

std::optional<report::Finding> judge(const Excess& excess, const AllPasses& passes) {
  const TargetSet built = demands_of(passes.unit, passes.platform).built;
  const TargetSet fails_on = excess.seen_on - excess.works_on;
  report::Finding finding = excess.finding;
  bool has_cards = false;
  for (const catalog::Gpu& gpu : passes.platform.gpus) {
    if (!gpu.capability) continue;
    has_cards = true;
    if (excess.stage == Excess::Stage::launch && excess.seen_on.contains(pass_for(*gpu.capability, built)) &&
        catalog::limits_of(*gpu.capability) && !excess.works_on.contains({*gpu.capability}))
      finding.cards.push_back(gpu.name);
  }
  const bool fails_everywhere =
      (usual_targets(passes.platform) & excess.works_on).empty() && (built & excess.works_on).empty();
  finding.targets = (fails_on & built).list();
  if (fails_everywhere && !(fails_on & (built.empty() ? usual_targets(passes.platform) : built)).empty()) {
    finding.cards.clear();
  } else if (!finding.cards.empty()) {
    finding.message += ", too much for " + base::join_words(finding.cards);
  } else if (!finding.targets.empty() &&
             !(excess.stage == Excess::Stage::launch &&
               (has_cards || passes.unit.targets.origin == flags::TargetOrigin::nvcc_default))) {
    finding.message += ", too much for " + to_string(fails_on & built);
    if (excess.stage != Excess::Stage::build) finding.severity = report::Severity::warning;
  } else {
    return std::nullopt;
  }
  if (excess.stage != Excess::Stage::tuning) return finding;
  // It only makes code slower, which does not matter for a target beside the named cards.
  if (has_cards && llvm::all_of(passes.platform.gpus, [&](const catalog::Gpu& gpu) {
        return !gpu.capability || excess.works_on.contains(pass_for(*gpu.capability, built));
      }))
    return std::nullopt;
  finding.severity = report::Severity::warning;
  return finding;
}

}  // namespace

std::string kernel_of(const analysis::Launch& launch) {
  return launch.kernel ? formatted("`{0}`", launch.kernel->getNameAsString()) : "a kernel";
}

std::optional<Excess> excess_at(const analysis::Launch& launch, report::Finding finding, TargetSet works_on,
                                const Context& context) {
  if (works_on == TargetSet::all()) return std::nullopt;
  // A caller that is out of sight may choose by the card.
  if (launch.decision.condition && !works_on.empty() && !is_about_card(launch.decision, context.index))
    return std::nullopt;
  works_on |= TargetSet::all() - cards_reaching(launch, context.index);
  if (works_on == TargetSet::all()) return std::nullopt;
  if (const clang::Expr* condition = launch.decision.condition;
      condition && condition->getBeginLoc().isValid())
    finding.notes.push_back(
        {"for one outcome of this test", context.parsed.locate(condition->getSourceRange())});
  for (const analysis::Site& caller : llvm::drop_begin(launch.path))
    if (llvm::isa<clang::CallExpr>(caller.stmt))
      finding.notes.push_back(
          {"with the arguments of this call", context.parsed.locate(caller.stmt->getSourceRange())});
  if (const clang::SourceLocation at = launch.path.back().function->getPointOfInstantiation();
      context.parsed.in_project(at))
    finding.notes.push_back({"instantiated here", context.parsed.locate(at)});
  return Excess{std::move(finding), works_on};
}

Findings judge_excesses(const AllPasses& passes, report::Rule rule) {
  // Of the instances and callers at one place, that which fails most widely.
  std::map<report::Location, std::pair<size_t, report::Finding>> worst;
  for (const Excess& excess : llvm::make_second_range(passes.facts.excesses))
    if (auto finding = excess.finding.rule == rule ? judge(excess, passes) : std::nullopt) {
      const size_t failing = (TargetSet::all() - excess.works_on).list().size();
      if (auto& kept = worst[finding->where]; failing > kept.first) kept = {failing, std::move(*finding)};
    }
  Findings findings;
  for (auto& [failing, finding] : llvm::make_second_range(worst)) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace kernfit::rules
