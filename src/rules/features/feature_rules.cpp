#include "rules/features/feature_rules.h"

#include "base/error.h"
#include "catalog/feature_advice.h"
#include "catalog/guards.h"
#include "catalog/load.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/features/empty_kernel.h"

namespace kernfit::rules {
namespace {

using catalog::Feature;
using catalog::Target;
using catalog::TargetSet;
using report::Finding;
using report::Rule;

Finding api_finding(const ApiUse& use, catalog::Version toolkit) {
  const catalog::Api& api = use.api;
  const bool too_old = api.added && toolkit < *api.added;
  return {.rule = too_old ? Rule::toolkit_too_old : Rule::removed_api,
          .message = too_old ? formatted("`{0}` came with CUDA {1}, and the toolkit is {2}", api.name,
                                         to_string(*api.added), to_string(toolkit))
                             : formatted("`{0}` was removed in CUDA {1}, and the toolkit is {2}", api.name,
                                         to_string(*api.removed), to_string(toolkit)),
          .where = use.where,
          .notes = {{catalog::api_cure(api, toolkit)}}};
}

std::string unavailable_message(const Feature& feature, const std::string& failing) {
  if (feature.name == catalog::fp64_feature().name)
    return formatted("double is silently demoted to float on {0}", failing);
  return formatted("`{0}` is not available on {1}", feature.name, failing);
}

Finding as_redefinition(Finding finding, const Feature& builtin, const std::string& failing) {
  finding.rule = Rule::builtin_redefined;
  finding.message = formatted("the toolkit defines `{0}` too on {1}", builtin.name, failing);
  finding.notes.push_back(
      {builtin.targets.empty()
           ? "delete this copy"
           : formatted("delete this copy, or put it under `#if defined(__CUDA_ARCH__) && {0}`",
                       catalog::guard_condition(builtin.targets))});
  return finding;
}

// The cards whose own capability is that of one of these targets.
std::vector<catalog::Gpu> cards_among(TargetSet targets, const catalog::Platform& platform) {
  std::vector<catalog::Gpu> cards = platform.gpus;
  llvm::erase_if(cards, [&](const catalog::Gpu& gpu) {
    return !gpu.capability || !targets.contains({*gpu.capability});
  });
  return cards;
}

// The toolkit's targets, if it has dropped every one that has the feature, so that no build can work.
TargetSet outgrown_by(std::optional<catalog::Version> toolkit, const Feature& feature) {
  const TargetSet accepted = toolkit ? TargetSet(catalog::targets_of(*toolkit)) : TargetSet();
  return !feature.targets.empty() && feature.targets.list().back() < accepted.lowest() ? accepted
                                                                                       : TargetSet();
}

}  // namespace

Demands demands_of(const flags::Unit& unit, const catalog::Platform& platform) {
  Demands demands;
  std::vector<catalog::Image> images;
  for (const flags::TargetEntry& entry : unit.targets.entries) {
    demands.built |= TargetSet(entry.passes);
    llvm::append_range(images, entry.images);
  }
  for (const catalog::Gpu& gpu : platform.gpus)
    if (gpu.capability &&
        (images.empty() || catalog::loads(images, *gpu.capability).result == catalog::Load::none))
      demands.cards.insert({*gpu.capability});
  return demands;
}

void FeatureRules::add(Kind kind, const FeatureUse& use, TargetSet seen_on) {
  Obstacle& obstacle = known_.obstacles.try_emplace({use.where, kind, use.feature.name}, use).first->second;
  if (kind == Kind::feature) obstacle.use.feature.targets &= use.feature.targets;
  obstacle.seen_on |= seen_on;
  obstacle.fails_on |= seen_on - use.feature.targets;
}

void FeatureRules::add(const Context& context, const frontend::PassFacts& facts) {
  const bool is_first = known_.parsed.empty();
  const TargetSet alike = facts.alike - known_.parsed;
  known_.parsed |= alike;
  if (!context.parsed.problems.empty()) known_.unreadable |= alike;

  const Uses uses = find_uses(context, facts);
  known_.code_size = std::max(known_.code_size, uses.code_size);
  for (const FeatureUse& use : uses.features) add(Kind::feature, use, alike);
  for (const FeatureUse& use : uses.own_copies) add(Kind::own_copy, use, alike);
  for (const frontend::Problem& refusal : facts.refusals)
    add(Kind::refusal, {{refusal.message}, refusal.where}, alike);
  if (facts.alike != TargetSet::all() && context.parsed.problems.empty())
    for (const KernelWork& kernel : kernel_work(context))
      add(Kind::idle_kernel, {{kernel.name, kernel.idle ? TargetSet() : TargetSet::all()}, kernel.where},
          alike);
  if (is_first || !(alike & demands_.built).empty())
    for (const ApiUse& use : uses.apis) known_.api_findings.push_back(api_finding(use, *platform_.toolkit));
}

TargetSet FeatureRules::failing(Kind kind, const Obstacle& obstacle) const {
  return kind == Kind::idle_kernel && obstacle.fails_on == obstacle.seen_on ? TargetSet() : obstacle.fails_on;
}

bool FeatureFacts::has_idle_kernel() const {
  return llvm::any_of(obstacles, [](const auto& entry) {
    return std::get<Kind>(entry.first) == Kind::idle_kernel && entry.second.fails_on == entry.second.seen_on;
  });
}

void FeatureRules::advise(Kind kind, const Feature& feature, const Obstacle& obstacle,
                          Finding& finding) const {
  if (feature.targets.empty()) return;
  catalog::Platform platform = platform_;
  // A card that takes the other side of a guard has no say here.
  platform.gpus =
      cards_among(obstacle.seen_on | feature.targets | (TargetSet::all() - known_.parsed), platform_);
  const catalog::FailedBuild build{demands_.built, unit_.targets.origin == flags::TargetOrigin::nvcc_default,
                                   unit_.targets.system, demands_.built - obstacle.fails_on};
  std::vector<std::string> notes = catalog::feature_advice(feature, build, platform).notes;
  // Where a guard is the cause, only the first cure applies: the others are about adding one.
  if (kind != Kind::feature) notes.resize(1);
  for (std::string& note : notes) finding.notes.push_back({std::move(note)});
}

TargetSet FeatureRules::blamed(Kind kind, const Feature& feature, TargetSet fails_on) const {
  const TargetSet built = fails_on & demands_.built;
  TargetSet shown = built;
  for (const catalog::Gpu& card : cards_among(fails_on & demands_.cards, platform_))
    if (built.empty() && (kind == Kind::own_copy || !catalog::can_do(card, feature)))
      shown.insert({*card.capability});
  if (demands_.all().empty() && kind == Kind::feature)
    if (const TargetSet accepted = outgrown_by(platform_.toolkit, feature); (accepted - fails_on).empty())
      shown = accepted;
  return shown;
}

std::optional<Finding> FeatureRules::judge(Kind kind, const Obstacle& obstacle) const {
  const TargetSet fails_on = failing(kind, obstacle);
  Feature feature = obstacle.use.feature;
  if (kind == Kind::refusal || kind == Kind::idle_kernel) feature.targets = known_.parsed - fails_on;
  const TargetSet built = fails_on & demands_.built;
  const TargetSet shown = blamed(kind, feature, fails_on);
  if (shown.empty()) return std::nullopt;

  const std::string targets = demands_.all().empty() ? "any target of this toolkit" : to_string(shown);
  Finding finding{.rule = feature.fp64 ? Rule::fp64_unavailable : Rule::feature_unavailable,
                  .where = obstacle.use.where,
                  .targets = built.list()};
  if (kind == Kind::own_copy) return as_redefinition(std::move(finding), feature, targets);
  // A floor says nothing to a build that fails only above it.
  if (feature.needs() && shown.lowest()->capability <= *feature.needs()) finding.needs = feature.needs();
  if (kind == Kind::feature) {
    finding.message = unavailable_message(feature, targets);
    finding.label = "needs " + to_string(feature.targets);
  } else if (kind == Kind::refusal) {
    finding.message = formatted("the code refuses {0}: {1}", targets, feature.name);
  } else {
    finding.rule = Rule::empty_kernel;
    finding.message =
        formatted("kernel `{0}` does nothing on {1}, and its launch reports success", feature.name, targets);
    finding.label = "has work to do on " + to_string(obstacle.seen_on - fails_on);
    finding.notes.push_back(
        {"give the other side of the guard a fallback, or a __trap() so that a launch fails loudly"});
  }
  if (kind == Kind::feature || !built.empty()) advise(kind, feature, obstacle, finding);
  if (obstacle.use.instantiated_at.line)
    finding.notes.push_back({"instantiated here", obstacle.use.instantiated_at});
  return finding;
}

Findings FeatureRules::findings() const {
  // One finding a line is enough for one cause: that with the most failing targets and the highest need.
  std::map<std::tuple<std::string, unsigned, Rule>, Finding> lines;
  const auto keep = [&](const Finding& finding) {
    Finding& kept =
        lines.try_emplace({finding.where.file, finding.where.line, finding.rule}, finding).first->second;
    const TargetSet targets = TargetSet(kept.targets) | TargetSet(finding.targets);
    if (finding.needs > kept.needs) kept = finding;
    kept.targets = targets.list();
  };
  for (const auto& [key, obstacle] : known_.obstacles)
    if (const auto finding = judge(std::get<Kind>(key), obstacle)) keep(*finding);
  llvm::for_each(known_.api_findings, keep);
  Findings findings;
  llvm::append_range(findings, llvm::make_second_range(lines));
  return findings;
}

Support FeatureRules::support() const {
  Support support{known_.parsed - known_.unreadable};
  for (const auto& [key, obstacle] : known_.obstacles)
    support.targets = support.targets - failing(std::get<Kind>(key), obstacle);
  std::optional<Target> below;
  for (const Target target : TargetSet::all().list())
    if (support.targets.empty() || target < support.targets.lowest()) below = target;
  for (const auto& [key, obstacle] : known_.obstacles)
    if (below && failing(std::get<Kind>(key), obstacle).contains(*below)) {
      support.floor = obstacle.use.where;
      break;
    }
  return support;
}

}  // namespace kernfit::rules
