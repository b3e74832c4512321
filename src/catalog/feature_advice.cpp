#include "catalog/feature_advice.h"

#include "base/error.h"
#include "base/text.h"
#include "catalog/advice.h"
#include "catalog/guards.h"
#include "catalog/lists.h"
#include "catalog/toolkits.h"

namespace kernfit::catalog {
namespace {

using Kind = FeatureAdvice::Kind;

// The plainest target of this capability in the set.
std::optional<Target> variant_in(TargetSet set, int capability) {
  for (const Suffix suffix : {Suffix::none, Suffix::arch, Suffix::family})
    if (set.contains({capability, suffix})) return Target{capability, suffix};
  return std::nullopt;
}

std::string setting_for(TargetSet targets, BuildSystem system) {
  return placed_setting(targets.list(), system);
}

std::string names_of(TargetSet targets) {
  const std::vector<Target> list = targets.list();
  return join_targets({list.begin(), list.end()});
}

std::string guarding(const Feature& feature) {
  return formatted("put it under `#if {0}` with a fallback", guard_condition(feature.targets));
}

void add_alternative(FeatureAdvice& advice, const Feature& feature, llvm::StringRef lead) {
  if (!feature.alternative.empty()) advice.notes.push_back(lead.str() + feature.alternative);
}

FeatureAdvice for_unable_cards(const Feature& feature, llvm::ArrayRef<Gpu> unable, bool others_can) {
  std::vector<std::string> cards;
  for (const Gpu& gpu : unable)
    cards.push_back(gpu.capability && !parse_target(gpu.name)
                        ? formatted("{0} ({1})", gpu.name, capability_string(*gpu.capability))
                        : gpu.name);
  const std::string lack = feature.fp64 ? "has no double-precision hardware" : "cannot do this";
  const std::string instead = feature.alternative.empty() ? "do without it" : feature.alternative;
  FeatureAdvice advice{
      Kind::rewrite,
      {formatted("{0}{1} {2}, whatever the build says: {3}", cards.size() > 1 ? "each of " : "",
                 base::join_words(cards), lack, instead)}};
  if (others_can) advice.notes.push_back("to keep it for the other cards, " + guarding(feature));
  return advice;
}

FeatureAdvice for_dropped(const Feature& feature) {
  FeatureAdvice advice{
      Kind::rewrite,
      {formatted("a higher target cannot help, as it exists only on {0}: {1}", to_string(feature.targets),
                 feature.alternative.empty() ? "do without it" : feature.alternative)}};
  advice.notes.push_back("or " + guarding(feature));
  return advice;
}

FeatureAdvice for_missing_suffix(const Feature& feature, const FailedBuild& build, TargetSet variants) {
  const Target first = *variants.lowest();
  FeatureAdvice advice{
      Kind::add_suffix,
      {formatted("build {0}, with no plain {1} pass: {2}", names_of(variants),
                 to_string(Target{first.capability}, "compute_"), setting_for(variants, build.system))}};
  advice.notes.push_back(
      formatted("-arch={0} is not enough, as it also compiles plain PTX; to keep that PTX, {1}",
                to_string(first), guarding(feature)));
  return advice;
}

FeatureAdvice for_mixed_list(const Feature& feature, const FailedBuild& build, TargetSet failing) {
  FeatureAdvice advice{Kind::drop_or_guard,
                       {formatted("drop {0} from the targets if no card of yours needs it: {1}",
                                  names_of(failing), setting_for(build.passes - failing, build.system)),
                        "or " + guarding(feature)}};
  add_alternative(advice, feature, "as the fallback, ");
  return advice;
}

// The targets to build for cards that can all do it.
TargetSet targets_for_cards(const Feature& feature, const Platform& platform) {
  TargetSet targets;
  for (const Gpu& gpu : platform.gpus) {
    if (!gpu.capability) continue;
    const auto buildable = target_for(*gpu.capability, platform.toolkit);
    auto target = buildable ? variant_in(feature.targets, buildable->capability) : std::nullopt;
    if (!target) target = variant_in(feature.targets, *gpu.capability);
    if (target) targets.insert(*target);
  }
  return targets;
}

FeatureAdvice for_low_target(const Feature& feature, const FailedBuild& build, const Platform& platform) {
  FeatureAdvice advice{Kind::raise_target};
  TargetSet targets = targets_for_cards(feature, platform);
  if (targets.empty()) {
    const TargetSet accepted =
        platform.toolkit ? feature.targets & TargetSet(targets_of(*platform.toolkit)) : TargetSet();
    targets.insert(*(accepted.empty() ? feature.targets : accepted).lowest());
    advice.notes.push_back(formatted("raise the target, if your card is {0}: {1}", to_string(feature.targets),
                                     setting_for(targets, build.system)));
    advice.notes.emplace_back(
        "`kernfit gpu` gives your card's target, and --gpu NAME fits this advice to it");
    add_alternative(advice, feature, "for any other card, ");
  } else {
    targets = TargetSet(buildable_together(targets.list(), {}, platform.toolkit));
    advice.notes.push_back(formatted("your card can do this, so raise the target to {0}: {1}",
                                     names_of(targets), setting_for(targets, build.system)));
  }
  for (const Target target : targets.list())
    if (platform.toolkit && !accepts(*platform.toolkit, target))
      advice.notes.push_back(formatted("{0} takes {1}", to_string(target), toolkit_range(target)));
  if (build.by_default && !build.passes.empty())
    advice.notes.push_back(formatted("the build names no target, so nvcc chose {0}", names_of(build.passes)));
  return advice;
}

}  // namespace

bool can_do(const Gpu& gpu, const Feature& feature) {
  if (feature.fp64 && gpu.fp64) return *gpu.fp64;
  return !gpu.capability || !find_target({*gpu.capability}) || variant_in(feature.targets, *gpu.capability);
}

FeatureAdvice feature_advice(const Feature& feature, const FailedBuild& build, const Platform& platform) {
  const TargetSet failing = build.passes - feature.targets - build.spared;
  const Target highest = feature.targets.list().back();
  std::vector<Gpu> unable;
  llvm::copy_if(platform.gpus, std::back_inserter(unable),
                [&](const Gpu& gpu) { return !can_do(gpu, feature); });
  if (!unable.empty()) return for_unable_cards(feature, unable, unable.size() < platform.gpus.size());

  TargetSet variants;
  bool suffix_is_enough = !failing.empty();
  for (const Target target : build.passes.list()) {
    const auto variant = failing.contains(target) ? variant_in(feature.targets, target.capability) : target;
    if (variant) variants.insert(*variant);
    suffix_is_enough &= variant.has_value();
  }
  if (suffix_is_enough) return for_missing_suffix(feature, build, variants);
  // With no target known, a feature that every later target lacks was surely refused by one of those.
  const bool ended = highest.suffix == Suffix::none;
  if (failing.empty() ? ended : failing.lowest()->capability > highest.capability)
    return for_dropped(feature);
  if (!failing.empty() && failing != build.passes) return for_mixed_list(feature, build, failing);
  return for_low_target(feature, build, platform);
}

std::string api_cure(const Api& api, Version toolkit) {
  if (api.added && toolkit < *api.added)
    return formatted("use CUDA {0} or newer, or put it under `#if CUDART_VERSION >= {1}`",
                     to_string(*api.added), api.added->major * 1000 + api.added->minor * 10);
  const std::string keep =
      formatted("keep a toolkit older than CUDA {0}", to_string(api.removed.value_or(toolkit)));
  return api.alternative.empty() ? "replace it, or " + keep : formatted("{0}; or {1}", api.alternative, keep);
}

}  // namespace kernfit::catalog
