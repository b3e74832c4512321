#include "rules/features/feature_facts.h"

#include "catalog/load.h"
#include "catalog/toolkits.h"
#include "rules/features/kernel_work.h"
#include "rules/launch/sync_forms.h"
#include "rules/registry.h"

namespace kernfit::rules {

using catalog::Target;
using catalog::TargetSet;

Demands demands_of(const flags::Unit& unit, const catalog::Platform& platform) {
  Demands demands;
  std::vector<catalog::Image> images;
  for (const flags::TargetEntry& entry : unit.targets.entries) {
    demands.built |= TargetSet(entry.passes);
    // A target that the toolkit refuses gives no image, so it covers no card.
    llvm::copy_if(entry.images, std::back_inserter(images), [&](const catalog::Image& image) {
      return !platform.toolkit || catalog::accepts(*platform.toolkit, image.target);
    });
  }
  for (const catalog::Gpu& gpu : platform.gpus)
    if (gpu.capability &&
        (images.empty() || catalog::best_load(images, *gpu.capability) == catalog::Load::none))
      demands.cards.insert({*gpu.capability});
  return demands;
}

void FeatureFacts::add(const Context& context, const frontend::PassFacts& facts) {
  const bool is_first = parsed.empty();
  const TargetSet alike = facts.alike - parsed;
  parsed |= alike;
  if (!context.parsed.problems.empty()) unreadable |= alike;

  const auto add_obstacle = [&](Kind kind, const FeatureUse& use) -> Obstacle& {
    Obstacle& obstacle = obstacles.try_emplace({use.where, kind, use.feature.name}, use).first->second;
    if (kind == Kind::feature) obstacle.use.feature.targets &= use.feature.targets;
    obstacle.seen_on |= alike;
    obstacle.fails_on |= alike - use.feature.targets;
    return obstacle;
  };
  const FeatureUses uses = find_uses(context, facts);
  code_size = std::max(code_size, uses.code_size);
  for (const FeatureUse& use : uses.features) add_obstacle(Kind::feature, use);
  for (const FeatureUse& use : uses.redefinitions) add_obstacle(Kind::redefinition, use);
  for (const frontend::Problem& refusal : facts.refusals)
    add_obstacle(Kind::refusal, {{refusal.message}, refusal.where});
  if (facts.alike != TargetSet::all() && context.parsed.problems.empty())
    for (const KernelWork& kernel : kernel_work(context))
      add_obstacle(Kind::empty_kernel,
                   {{kernel.name, kernel.empty ? TargetSet() : TargetSet::all()}, kernel.where})
          .spared |= TargetSet::all() - kernel.launched_on;
  for (Excess& excess : find_excesses(context)) {
    const auto key = std::tuple(excess.finding.where, excess.finding.message, excess.works_on.list());
    excesses.try_emplace(key, std::move(excess)).first->second.seen_on |= alike;
  }
  const Demands demands = demands_of(context.unit, context.platform);
  if (is_first || !(alike & demands.built).empty()) llvm::append_range(missing_apis, uses.apis);
  if ((is_first || !(alike & demands.all()).empty()) && uses.has_legacy_warp_operation)
    for (auto& fix : sync_form_fixes(context)) fixes.insert(std::move(fix));
}

TargetSet failing_targets(FeatureFacts::Kind kind, const FeatureFacts::Obstacle& obstacle) {
  const bool meant = kind == FeatureFacts::Kind::empty_kernel && obstacle.fails_on == obstacle.seen_on;
  return meant ? TargetSet() : obstacle.fails_on - obstacle.spared;
}

bool FeatureFacts::has_idle_kernel() const {
  return llvm::any_of(obstacles, [](const auto& entry) {
    return std::get<Kind>(entry.first) == Kind::empty_kernel && entry.second.fails_on == entry.second.seen_on;
  });
}

Support FeatureFacts::support() const {
  Support support{parsed - unreadable};
  for (const auto& [key, obstacle] : obstacles)
    support.targets = support.targets - failing_targets(std::get<Kind>(key), obstacle);
  // A launch that every card refuses says nothing about which targets to build for.
  const auto narrows = [](const Excess& excess) {
    return excess.stage == Excess::Stage::build ||
           (excess.stage == Excess::Stage::launch && !excess.works_on.empty());
  };
  for (const Excess& excess : llvm::make_second_range(excesses))
    if (narrows(excess)) support.targets = support.targets - (excess.seen_on - excess.works_on);
  std::optional<Target> below;
  for (const Target target : TargetSet::all().list())
    if (support.targets.empty() || target < support.targets.lowest()) below = target;
  for (const auto& [key, obstacle] : obstacles)
    if (below && failing_targets(std::get<Kind>(key), obstacle).contains(*below)) {
      support.floor = obstacle.use.where;
      break;
    }
  for (const Excess& excess : llvm::make_second_range(excesses))
    if (below && !support.floor.line && narrows(excess) &&
        (excess.seen_on - excess.works_on).contains(*below))
      support.floor = excess.finding.where;
  return support;
}

}  // namespace kernfit::rules
