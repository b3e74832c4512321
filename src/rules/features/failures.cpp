#include "rules/features/failures.h"

#include "base/error.h"
#include "catalog/feature_advice.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::rules {
namespace {

using catalog::Feature;
using catalog::TargetSet;
using report::Finding;
using Kind = FeatureFacts::Kind;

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

// The targets that a finding names: the build's, or else the cards', or else all of the toolkit's.
TargetSet blamed(Kind kind, const Feature& feature, TargetSet fails_on, const Demands& demands,
                 const catalog::Platform& platform) {
  const TargetSet built = fails_on & demands.built;
  TargetSet shown = built;
  for (const catalog::Gpu& card : cards_among(fails_on & demands.cards, platform))
    if (built.empty() && (kind == Kind::redefinition || !catalog::can_do(card, feature)))
      shown.insert({*card.capability});
  if (demands.all().empty() && kind == Kind::feature)
    if (const TargetSet accepted = outgrown_by(platform.toolkit, feature); (accepted - fails_on).empty())
      shown = accepted;
  return shown;
}

std::optional<report::Fix> fix_at(const report::Location& where, const AllPasses& passes) {
  const auto found = passes.facts.fixes.find(where);
  return found == passes.facts.fixes.end() ? std::nullopt : std::optional(found->second);
}

void add_fix(report::Fix& fix, const report::Fix& other) {
  for (const report::Edit& edit : other.edits)
    if (!llvm::is_contained(fix.edits, edit)) fix.edits.push_back(edit);
  fix.safety = std::max(fix.safety, other.safety);
  if (!llvm::StringRef(fix.assumption).contains(other.assumption))
    fix.assumption += (fix.assumption.empty() ? "" : ", and ") + other.assumption;
}

std::vector<std::string> advice(const Feature& feature, const FeatureFacts::Obstacle& obstacle,
                                TargetSet built, const AllPasses& passes) {
  catalog::Platform platform = passes.platform;
  // A card that takes the other side of a guard has no say here.
  platform.gpus =
      cards_among(obstacle.seen_on | feature.targets | (TargetSet::all() - passes.facts.parsed), platform);
  const flags::BuildTargets& targets = passes.unit.targets;
  const catalog::FailedBuild build{built, targets.origin == flags::TargetOrigin::nvcc_default, targets.system,
                                   built - obstacle.fails_on};
  return catalog::feature_advice(feature, build, platform).notes;
}

}  // namespace

std::vector<Failure> failures(const AllPasses& passes, Kind kind) {
  const Demands demands = demands_of(passes.unit, passes.platform);
  std::vector<Failure> all;
  for (const auto& [key, obstacle] : passes.facts.obstacles) {
    if (std::get<Kind>(key) != kind) continue;
    const TargetSet fails_on = failing_targets(kind, obstacle);
    Feature feature = obstacle.use.feature;
    if (kind == Kind::refusal || kind == Kind::empty_kernel)
      feature.targets = passes.facts.parsed - obstacle.fails_on;
    const TargetSet built = fails_on & demands.built;
    const TargetSet shown = blamed(kind, feature, fails_on, demands, passes.platform);
    if (shown.empty()) continue;

    Finding finding{
        .where = obstacle.use.where, .targets = built.list(), .fix = fix_at(obstacle.use.where, passes)};
    for (const catalog::Gpu& card : cards_among(built.empty() ? shown : TargetSet(), passes.platform))
      finding.cards.push_back(card.name);
    if (kind != Kind::redefinition && !feature.targets.empty()) {
      // A floor says nothing to a build that fails only above it.
      if (feature.needs() && shown.lowest()->capability <= *feature.needs()) finding.needs = feature.needs();
      std::vector<std::string> notes = advice(feature, obstacle, demands.built, passes);
      // Where a guard is the cause, only the first cure applies: the others are about adding one.
      if (kind != Kind::feature) notes.resize(built.empty() ? 0 : 1);
      for (std::string& note : notes) finding.notes.push_back({std::move(note)});
    }
    if (obstacle.use.instantiated_at.line)
      finding.notes.push_back({"instantiated here", obstacle.use.instantiated_at});
    all.push_back({feature, obstacle.seen_on - obstacle.fails_on,
                   demands.all().empty() ? "any target of this toolkit" : to_string(shown),
                   std::move(finding)});
  }
  return all;
}

Finding as_unavailable(Failure failure, report::Rule rule) {
  failure.finding.rule = rule;
  failure.finding.message = formatted("`{0}` is not available on {1}", failure.feature.name, failure.targets);
  failure.finding.label = "needs " + to_string(failure.feature.targets);
  return std::move(failure.finding);
}

Finding missing_api(const catalog::Api& api, catalog::Version toolkit, report::Location where) {
  const bool too_new = api.added && toolkit < *api.added;
  return {
      .rule = too_new ? report::Rule::toolkit_too_old : report::Rule::removed_api,
      .message = formatted("`{0}` {1} CUDA {2}, and the toolkit is {3}", api.name,
                           too_new ? "came with" : "was removed in",
                           to_string(too_new ? api.added.value() : api.removed.value()), to_string(toolkit)),
      .where = std::move(where),
      .notes = {{catalog::api_cure(api, toolkit)}}};
}

Findings missing_apis(const AllPasses& passes, report::Rule rule) {
  Findings findings;
  for (const auto& [api, where] : passes.facts.missing_apis)
    if (Finding finding = missing_api(api, passes.platform.toolkit.value(), where); finding.rule == rule)
      findings.emplace_back(std::move(finding)).fix = fix_at(where, passes);
  return one_per_line(findings);
}

Findings one_per_line(const Findings& findings) {
  std::map<std::pair<std::string, unsigned>, Finding> lines;
  for (const Finding& finding : findings) {
    Finding& kept = lines.try_emplace({finding.where.file, finding.where.line}, finding).first->second;
    const TargetSet targets = TargetSet(kept.targets) | TargetSet(finding.targets);
    if (finding.needs > kept.needs) kept = finding;
    kept.targets = targets.list();
    if (kept.fix && finding.fix) add_fix(*kept.fix, *finding.fix);
  }
  const auto kept = llvm::make_second_range(lines);
  return {kept.begin(), kept.end()};
}

}  // namespace kernfit::rules
