#include "rules/targets/build_fixes.h"

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/text.h"
#include "builds/edit/target_edits.h"
#include "catalog/lists.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::rules {
namespace {

using catalog::Image;
using catalog::ImageKind;
using catalog::Target;
using flags::TargetEntry;
using Entries = std::vector<const TargetEntry*>;

std::set<Target> targets_in(llvm::ArrayRef<Image> images) {
  std::set<Target> targets;
  for (const Image& image : images) targets.insert(image.target);
  return targets;
}

bool covers(llvm::ArrayRef<Image> images, int capability) {
  return catalog::loads(images, capability).result <= catalog::Load::jit;
}

// The plain target for a card, or if the code needs them, the one with that card's own instructions.
std::optional<Target> working_target(const Build& build, int capability) {
  const auto plain = catalog::target_for(capability, build.platform.toolkit);
  if (!plain || build.code_supports(*plain)) return plain;
  const Target own{capability, catalog::Suffix::arch};
  const bool works = plain->capability == capability && build.code_supports(own) &&
                     !catalog::refusal(own, build.platform.toolkit);
  return works ? std::optional(own) : std::nullopt;
}

std::vector<Image> images_to_add(const Build& build, llvm::ArrayRef<catalog::Gpu> cards) {
  std::set<Image> images;
  for (const catalog::Gpu& card : cards) {
    const auto target = working_target(build, *card.capability);
    if (!target) continue;
    images.insert({ImageKind::cubin, *target});
    if (target->capability != *card.capability) images.insert({ImageKind::ptx, *target});
  }
  if (images.empty() || build.targets.origin != flags::TargetOrigin::nvcc_default)
    return {images.begin(), images.end()};
  for (const Image& image : build.images())
    if (build.code_supports(image.target)) images.insert({image.kind, image.target});
  const Target highest = *targets_in(llvm::to_vector(images)).rbegin();
  if (highest.suffix == catalog::Suffix::none) images.insert({ImageKind::ptx, highest});
  return {images.begin(), images.end()};
}

// The capabilities that the build served and must go on serving: the named cards, or else all that can be.
std::vector<int> capabilities_to_keep(const Build& build) {
  std::vector<int> capabilities;
  for (const catalog::Gpu& card : build.cards()) capabilities.push_back(*card.capability);
  if (capabilities.empty()) {
    for (const catalog::TargetInfo& info : catalog::all_targets())
      if (!info.tegra && info.target.suffix == catalog::Suffix::none &&
          working_target(build, info.target.capability))
        capabilities.push_back(info.target.capability);
  }
  llvm::erase_if(capabilities,
                 [images = build.images()](int capability) { return !covers(images, capability); });
  llvm::sort(capabilities);
  return capabilities;
}

// Where nothing would be left: the lowest named card, or else the lowest card that the code can run on.
std::optional<int> fallback_capability(const Build& build) {
  std::set<int> named;
  for (const catalog::Gpu& card : build.cards()) named.insert(*card.capability);
  if (!named.empty()) return *named.begin();
  for (const catalog::TargetInfo& info : catalog::all_targets())
    if (!info.tegra && working_target(build, info.target.capability)) return info.target.capability;
  return std::nullopt;
}

std::vector<Image> as_target(const TargetEntry& entry, Target target) {
  std::vector<Image> images = entry.images;
  for (Image& image : images) image.target = target;
  return images;
}

bool has_ptx(const TargetEntry* entry) {
  return llvm::any_of(entry->images, [](const Image& image) { return image.kind == ImageKind::ptx; });
}

// Safe, unless the build links relocatable code by a command of its own.
report::Fix target_fix(const Build& build, std::string description, std::vector<report::Edit> edits) {
  if (!build.links_by_hand) return {report::Safety::safe, "", std::move(description), std::move(edits)};
  return {report::Safety::unsafe, "the command that links this relocatable code needs the same targets",
          std::move(description), std::move(edits)};
}

// Which entries go and which change.
class Retargeting {
 public:
  Retargeting(const Build& build, llvm::ArrayRef<const TargetEntry*> entries)
      : build_(build), dropped_(entries) {
    for (const TargetEntry& entry : build.targets.entries)
      if (!llvm::is_contained(entries, &entry)) llvm::append_range(images_, entry.images);
    for (const TargetEntry* entry : entries) {
      const Target old = entry->passes.back();
      const Target renamed{catalog::current_capability(old.capability), old.suffix};
      if (renamed != old && !catalog::refusal(renamed, build.platform.toolkit) &&
          build.code_supports(renamed))
        change(entry, renamed);
    }
    // The last to be dropped is the first to be changed: the highest, and best one with PTX.
    llvm::stable_sort(dropped_, [](const TargetEntry* a, const TargetEntry* b) {
      return std::pair(has_ptx(a), a->passes.back()) < std::pair(has_ptx(b), b->passes.back());
    });
  }

  bool leaves_nothing() const { return images_.empty(); }

  // Changes an entry if the card needs that. Returns whether the card is served.
  bool serve(int capability) {
    if (covers(images_, capability)) return true;
    const auto target = working_target(build_, capability);
    if (!target || dropped_.empty()) return false;
    change(dropped_.back(), *target);
    return covers(images_, capability);
  }

  std::optional<report::Fix> fix() const {
    report::Fix fix = target_fix(build_, "", {});
    std::vector<std::string> steps;
    if (!dropped_.empty()) {
      const builds::Edits edits = builds::remove_targets(build_.targets, dropped_);
      if (!edits) return std::nullopt;
      fix.edits = *edits;
      steps.push_back("drop " + join_targets(targets_in(build_.images_of(dropped_))));
    }
    for (const auto& [entry, target] : changed_) {
      const builds::Edits edits = builds::replace_target(*entry, target);
      if (!edits) return std::nullopt;
      llvm::append_range(fix.edits, *edits);
      steps.push_back(formatted("change {0} to {1}", to_string(entry->passes.back()), to_string(target)));
    }
    fix.description = base::join_words(steps);
    return fix;
  }

 private:
  void change(const TargetEntry* entry, Target target) {
    llvm::append_range(images_, as_target(*entry, target));
    changed_.emplace_back(entry, target);
    llvm::erase(dropped_, entry);
  }

  const Build& build_;
  Entries dropped_;
  std::vector<std::pair<const TargetEntry*, Target>> changed_;
  std::vector<Image> images_;
};

// Removing such an entry, like `all`, would remove targets that work too.
bool has_several_capabilities(const TargetEntry* entry) {
  return llvm::any_of(entry->images, [&](const Image& image) {
    return catalog::virtual_target(image.target).capability != entry->passes.back().capability;
  });
}

// The edit that rids the build of the targets that its code does not work on.
std::optional<report::Fix> fix_for_code(const Build& build) {
  const auto fails = [&](Target pass) {
    return !build.code_supports(pass) && !catalog::refusal(pass, build.platform.toolkit);
  };
  std::vector<const TargetEntry*> failing;
  for (const TargetEntry& entry : build.targets.entries)
    if (llvm::all_of(entry.passes, fails) && !entry.passes.empty()) failing.push_back(&entry);
  if (failing.empty()) return std::nullopt;
  if (build.targets.origin == flags::TargetOrigin::nvcc_default) return adding_fix(build, build.cards());
  return retargeting_fix(build, failing);
}

}  // namespace

std::optional<report::Fix> adding_fix(const Build& build, llvm::ArrayRef<catalog::Gpu> cards) {
  // The fix of target-removed already changes such a list to suit the cards.
  const bool is_replaced =
      builds_nothing(build) && cards_too_old(build).empty() &&
      retargeting_fix(build, llvm::to_vector(llvm::make_pointer_range(build.targets.entries)));
  if (is_replaced || build.targets.setting_ignored) return std::nullopt;
  const std::vector<Image> images = images_to_add(build, cards);
  const builds::Edits edits = builds::add_targets(build.targets, images);
  if (!edits) return std::nullopt;
  const bool is_new = build.targets.origin == flags::TargetOrigin::nvcc_default;
  return target_fix(build, (is_new ? "build for " : "add ") + join_targets(targets_in(images)), *edits);
}

std::vector<report::Note> adding_advice(const Build& build, llvm::ArrayRef<catalog::Gpu> cards) {
  const catalog::BuildSystem system = build.targets.system;
  std::vector<report::Note> notes;
  std::set<Target> targets = targets_in(images_to_add(build, cards));
  if (!targets.empty()) {
    if (build.targets.origin != flags::TargetOrigin::nvcc_default) targets.merge(targets_in(build.images()));
    notes.push_back({formatted("build for {0}: {1}", join_targets(targets),
                               target_setting(llvm::to_vector(targets), system))});
  }
  for (const catalog::Gpu& card : cards) {
    if (!catalog::native_target(*card.capability, build.platform.toolkit))
      notes.push_back({coverage_cure(*card.capability, build.platform.toolkit, system)});
    else if (!working_target(build, *card.capability))
      notes.push_back(
          {formatted("no target helps {0}: the code needs what that card lacks", describe(card))});
  }
  notes.erase(llvm::unique(notes), notes.end());
  return notes;
}

std::optional<report::Fix> retargeting_fix(const Build& build, llvm::ArrayRef<const TargetEntry*> entries) {
  if (build.targets.setting_ignored || llvm::any_of(entries, has_several_capabilities)) return std::nullopt;
  Retargeting plan(build, entries);
  const bool cards_are_named = !build.cards().empty();
  for (const int capability : capabilities_to_keep(build))
    if (!plan.serve(capability) && cards_are_named) return std::nullopt;
  if (plan.leaves_nothing()) {
    const auto capability = fallback_capability(build);
    if (!capability || !plan.serve(*capability)) return std::nullopt;
  }
  return plan.fix();
}

void offer_fix_for_code(const Build& build, Findings& findings) {
  const std::optional<report::Fix> fix = fix_for_code(build);
  if (!fix) return;
  for (report::Finding& finding : findings) {
    const bool blames_target =
        finding.rule == report::Rule::feature_unavailable || finding.rule == report::Rule::fp64_unavailable;
    if (!blames_target || finding.fix || finding.targets.empty() || !build.files.contains(finding.where.file))
      continue;
    finding.fix = fix;
    if (build.targets.origin == flags::TargetOrigin::nvcc_default) continue;
    // Demoted double still builds, and without named cards nothing says that the older ones may go.
    if (finding.rule == report::Rule::fp64_unavailable || build.cards().empty()) {
      finding.fix->safety = report::Safety::unsafe;
      finding.fix->effect = "older cards can no longer run the program";
    }
  }
}

}  // namespace kernfit::rules
