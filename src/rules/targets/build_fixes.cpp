#include "rules/targets/build_fixes.h"

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/text.h"
#include "builds/edit/target_edits.h"
#include "catalog/lists.h"
#include "catalog/toolkits.h"
#include "flags/edit_site.h"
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
  return catalog::best_load(images, capability) <= catalog::Load::jit;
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

// The capabilities that the build served and that the toolkit and the code still can, lowest first.
std::set<int> capabilities_to_keep(const Build& build) {
  std::set<int> capabilities;
  const std::vector<Image> images = build.images();
  for (const catalog::TargetInfo& info : catalog::all_targets()) {
    const int capability = info.target.capability;
    if (!info.tegra && working_target(build, capability) && covers(images, capability))
      capabilities.insert(capability);
  }
  return capabilities;
}

// The lowest card that the code can run on, for a list in which nothing would be left.
std::optional<int> lowest_capability(const Build& build) {
  for (const catalog::TargetInfo& info : catalog::all_targets())
    if (!info.tegra && working_target(build, info.target.capability)) return info.target.capability;
  return std::nullopt;
}

bool has_kind(llvm::ArrayRef<Image> images, ImageKind kind) {
  return llvm::any_of(images, [&](const Image& image) { return image.kind == kind; });
}

// Safe, unless it counts on something that the build file does not show. `added` and `dropped` are targets.
report::Fix target_fix(const Build& build, std::string description, std::vector<report::Edit> edits,
                       const std::set<Target>& added, const std::set<Target>& dropped = {}) {
  report::Fix fix{report::Safety::safe, "", std::move(description), std::move(edits)};
  const std::optional<catalog::Version>& toolkit = build.platform.toolkit;
  if (build.needs_matching_link)
    fix.assumption = "the commands that compile and link this relocatable code get the same targets";
  for (const catalog::Version named : build.named_toolkits) {
    const auto is_accepted = [&](Target target) { return catalog::accepts(named, target); };
    const auto is_native = [&](const catalog::Gpu& card) {
      return catalog::native_target(*card.capability, named).has_value();
    };
    if (named != toolkit && (!llvm::all_of(added, is_accepted) ||
                             (build.platform.toolkit_assumed && llvm::any_of(dropped, is_accepted))))
      fix.assumption = formatted("it is no longer built with CUDA {0}, which it names", to_string(named));
    else if (named == toolkit && build.platform.toolkit_assumed && !llvm::all_of(build.cards(), is_native))
      fix.assumption =
          formatted("it stays on CUDA {0}, which predates the card, so that the driver compiles its PTX",
                    to_string(named));
  }
  if (!fix.assumption.empty()) fix.safety = report::Safety::likely;
  return fix;
}

// A link that shares a variable with the compile, as in `-arch=$(ARCH)`, may have its flags in another place.
builds::Edits add_to_compile_and_link(const Build& build, flags::BuildTargets targets,
                                      llvm::ArrayRef<Image> images) {
  builds::Edits edits = builds::add_targets(targets, images);
  for (const flags::EditSite& site : build.link_insertions) {
    targets.insertion = site;
    const builds::Edits more = builds::add_targets(targets, images);
    if (!edits || !more) return std::nullopt;
    for (const report::Edit& edit : *more)
      if (!llvm::is_contained(*edits, edit)) edits->push_back(edit);
  }
  return edits;
}

// A new list of targets: which entries go, which change, and what is added.
class Plan {
 public:
  Plan(const Build& build, llvm::ArrayRef<const TargetEntry*> failing) : build_(build) {
    for (const TargetEntry& entry : build.targets.entries) {
      const flags::FileSpan site = flags::range_of(entry.site);
      auto item = llvm::find_if(
          items_, [&](const Item& one) { return site && flags::range_of(one.entries[0]->site) == site; });
      if (item == items_.end()) item = items_.insert(item, {.fails = llvm::is_contained(failing, &entry)});
      item->entries.push_back(&entry);
      llvm::append_range(item->images, entry.images);
    }
    // NVIDIA's makefiles give a cubin to each number of a list, and PTX to whichever is the highest.
    const auto is_number = [](const Item& item) {
      return item.entries[0]->site.notation == flags::Notation::number;
    };
    const auto has_both = [&](const Item& item) {
      return is_number(item) && item.entries.size() > 1 && has_kind(item.images, ImageKind::ptx);
    };
    ptx_follows_highest_ = llvm::count_if(items_, has_both) == 1 && llvm::all_of(items_, is_number);
    for (Item& item : items_) {
      if (!item.fails) continue;
      const Target old = item.entries[0]->passes.back();
      const Target renamed{catalog::current_capability(old.capability), old.suffix};
      if (renamed != old && !catalog::refusal(renamed, build.platform.toolkit) &&
          build.code_supports(renamed))
        item.target = renamed;
    }
  }

  std::vector<Image> images() const {
    std::vector<Image> all = added_;
    for (const Item& item : items_)
      for (const Image& image : item.images)
        if (!item.fails || item.target) all.push_back({image.kind, item.target.value_or(image.target)});
    if (ptx_follows_highest_ && !all.empty()) {
      const Target highest = *targets_in(all).rbegin();
      llvm::erase_if(all, [](const Image& image) { return image.kind == ImageKind::ptx; });
      all.push_back({ImageKind::ptx, highest});
    }
    for (Image& image : all) image.toolkit = build_.platform.toolkit;
    return all;
  }

  // Makes the list serve a card, with PTX where one of the failing entries has it. False if it cannot.
  bool serve(int capability) { return covers(images(), capability) || put(capability, ImageKind::ptx); }

  void give_cubin(int capability) {
    if (catalog::best_load(images(), capability) != catalog::Load::native &&
        catalog::native_target(capability, build_.platform.toolkit))
      put(capability, ImageKind::cubin);
  }

  std::optional<report::Fix> fix() {
    sort_changes();
    std::vector<report::Edit> edits;
    Entries dropped;
    Entries failing;
    flags::BuildTargets kept = build_.targets;
    kept.entries.clear();
    std::set<Target> added = targets_in(added_);
    for (const Item& item : items_) {
      if (item.fails) llvm::append_range(failing, item.entries);
      if (item.fails && !item.target) {
        llvm::append_range(dropped, item.entries);
        continue;
      }
      kept.entries.push_back(*item.entries[0]);
      if (item.target && !append(edits, builds::replace_target(*item.entries[0], *item.target)))
        return std::nullopt;
      if (item.target) added.insert(*item.target);
    }
    if (!dropped.empty() && !append(edits, builds::remove_targets(build_.targets, dropped)))
      return std::nullopt;
    if (!added_.empty() && !append(edits, add_to_compile_and_link(build_, kept, added_))) return std::nullopt;
    if (!join_touching(edits)) return std::nullopt;
    const std::set<Target> gone = targets_in(build_.images_of(failing));
    return target_fix(build_,
                      added.empty() ? "drop " + join_targets(gone)
                                    : formatted("change {0} to {1}", join_targets(gone), join_targets(added)),
                      std::move(edits), added, gone);
  }

 private:
  // The entries that are written in one place, as one number of a list may make several flags.
  struct Item {
    Entries entries;
    std::vector<Image> images;
    bool fails = false;
    std::optional<Target> target;  // that takes the place of a failing one
  };

  static bool append(std::vector<report::Edit>& edits, const builds::Edits& more) {
    if (more) llvm::append_range(edits, *more);
    return more.has_value();
  }

  // False if two overlap.
  static bool join_touching(std::vector<report::Edit>& edits) {
    llvm::sort(edits);
    for (size_t i = edits.size(); i-- > 1;) {
      report::Edit& first = edits[i - 1];
      if (first.file != edits[i].file || first.offset + first.length < edits[i].offset) continue;
      if (first.offset + first.length > edits[i].offset) return false;
      first.length += edits[i].length;
      first.text += edits[i].text;
      edits.erase(edits.begin() + static_cast<ptrdiff_t>(i));
    }
    return true;
  }

  // Changes the last failing entry, by preference one that yields `kind`; if none is left, adds one.
  bool put(int capability, ImageKind kind) {
    const auto target = working_target(build_, capability);
    if (!target) return false;
    Item* chosen = nullptr;
    for (Item& item : items_) {
      const bool suits = has_kind(item.images, kind);
      if (item.fails && !item.target &&
          (suits || (kind == ImageKind::ptx && (!chosen || !has_kind(chosen->images, kind)))))
        chosen = &item;
    }
    if (chosen) chosen->target = target;
    if (!chosen) added_.push_back({ImageKind::cubin, *target});
    if (!covers(images(), capability)) added_.push_back({ImageKind::ptx, *target});
    return covers(images(), capability);
  }

  // Entries that yield the same kinds of image get their new targets in rising order.
  void sort_changes() {
    const auto kinds = [&](const Item& item) {
      return std::pair(has_kind(item.images, ImageKind::cubin),
                       !ptx_follows_highest_ && has_kind(item.images, ImageKind::ptx));
    };
    for (auto item = items_.begin(); item != items_.end(); ++item) {
      if (!item->target) continue;
      for (Item& later : llvm::make_range(item + 1, items_.end()))
        if (later.target && kinds(later) == kinds(*item) && later.target < item->target)
          std::swap(item->target, later.target);
      for (Image& image : added_)
        if (ptx_follows_highest_ && image.target < *item->target) std::swap(*item->target, image.target);
    }
  }

  const Build& build_;
  std::vector<Item> items_;
  std::vector<Image> added_;
  bool ptx_follows_highest_ = false;
};

// `adds_cubins` gives one to each named card that the entries which stay do not serve.
std::optional<Plan> plan_for(const Build& build, llvm::ArrayRef<const TargetEntry*> failing,
                             bool adds_cubins) {
  // Removing an entry such as `all` would remove targets that work too.
  const auto is_a_set = [](const TargetEntry* entry) {
    return entry->passes.front().capability != entry->passes.back().capability;
  };
  if (build.targets.setting_ignored || llvm::any_of(failing, is_a_set)) return std::nullopt;
  Plan plan(build, failing);
  const std::vector<Image> staying = plan.images();
  const std::set<int> to_keep = capabilities_to_keep(build);
  for (const int capability : to_keep) plan.serve(capability);
  std::vector<catalog::Gpu> cards = build.cards();
  std::ranges::sort(cards, {}, &catalog::Gpu::capability);
  for (const catalog::Gpu& card : cards) {
    if (adds_cubins && build.verdict_for(card, staying).result > catalog::Load::jit)
      plan.give_cubin(*card.capability);
    const bool was_served = covers(build.images(), *card.capability);
    if ((was_served || adds_cubins || plan.images().empty()) && !plan.serve(*card.capability) && was_served)
      return std::nullopt;
  }
  // A higher target may have taken the PTX away from those below it.
  for (const int capability : to_keep) plan.serve(capability);
  const std::optional<int> lowest = lowest_capability(build);
  if (plan.images().empty() && (!cards.empty() || !lowest || !plan.serve(*lowest))) return std::nullopt;
  return plan;
}

Entries removed_entries(const Build& build) {
  return refused_by_toolkit(build, catalog::Refusal::Kind::removed).entries;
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
  if (!removed_entries(build).empty() && cards_too_old(build).empty()) return removal_fix(build);
  if (build.targets.setting_ignored) return std::nullopt;
  const std::vector<Image> images = images_to_add(build, cards);
  const builds::Edits edits = add_to_compile_and_link(build, build.targets, images);
  if (!edits) return std::nullopt;
  const bool is_new = build.targets.origin == flags::TargetOrigin::nvcc_default;
  return target_fix(build, (is_new ? "build for " : "add ") + join_targets(targets_in(images)), *edits,
                    targets_in(images));
}

std::vector<report::Note> adding_advice(const Build& build, llvm::ArrayRef<catalog::Gpu> cards) {
  const catalog::BuildSystem system = build.targets.system;
  std::vector<report::Note> notes;
  std::set<Target> targets = targets_in(images_to_add(build, cards));
  if (!targets.empty()) {
    if (build.targets.origin != flags::TargetOrigin::nvcc_default) targets.merge(targets_in(build.images()));
    if (const Entries removed = removed_entries(build); !removed.empty())
      if (const std::optional<Plan> plan = plan_for(build, removed, true))
        targets.merge(targets_in(plan->images()));
    std::erase_if(
        targets, [&](Target target) { return catalog::refusal(target, build.platform.toolkit).has_value(); });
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
  std::optional<Plan> plan = plan_for(build, entries, /*adds_cubins=*/false);
  return plan ? plan->fix() : std::nullopt;
}

std::optional<report::Fix> removal_fix(const Build& build) {
  const Entries removed = removed_entries(build);
  std::optional<Plan> plan = plan_for(build, removed, /*adds_cubins=*/true);
  std::optional<report::Fix> fix = plan ? plan->fix() : std::nullopt;
  if (!fix) fix = retargeting_fix(build, removed);
  if (fix && build.is_choice_for_old_cards) {
    fix->safety = report::Safety::unsafe;
    fix->effect = "this setting is for old cards, and the build has another for newer ones";
  }
  return fix;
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
