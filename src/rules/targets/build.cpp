#include "rules/targets/build.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/toolkits.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {

using catalog::Image;
using catalog::Target;
using flags::TargetEntry;
using flags::TargetOrigin;

namespace {

// A compile database repeats one setting for each file, so the place counts only in a file that people edit.
auto setting_of(const flags::BuildTargets& targets) {
  const bool in_database =
      targets.origin != TargetOrigin::build_file && targets.where.file.ends_with(".json");
  const auto place = [&](const report::Location& where) {
    return in_database ? report::Location{where.file} : where;
  };
  std::set<std::tuple<std::string, report::Location, std::vector<catalog::Image>>> entries;
  for (const TargetEntry& entry : targets.entries)
    entries.emplace(entry.spelling, place(entry.where), entry.images);
  return std::tuple(targets.origin, targets.setting_ignored, targets.toolkit, targets.conflict,
                    place(targets.where), std::move(entries));
}

// A goal such as `kepler:` beside `ampere:` is there for old cards, and its name would be wrong with a new
// target.
void mark_choices_for_old_cards(std::vector<Build>& builds) {
  std::set<std::pair<llvm::StringRef, llvm::StringRef>>
      served;  // build files, and sources that they can build
  for (const Build& build : builds)
    if (build.targets.origin == TargetOrigin::build_file &&
        refused_by_toolkit(build, catalog::Refusal::Kind::removed).entries.empty())
      for (const std::string& file : build.files) served.emplace(build.targets.where.file, file);
  for (Build& build : builds)
    build.is_choice_for_old_cards = builds_nothing(build) && !build.files.empty() &&
                                    llvm::all_of(build.files, [&](const std::string& file) {
                                      return served.contains({build.targets.where.file, file});
                                    });
}

}  // namespace

bool Build::code_supports(Target target) const {
  return !supports || supports->contains(target) || supports->contains(catalog::virtual_target(target));
}

std::vector<Image> Build::images() const {
  return images_of(llvm::to_vector(llvm::make_pointer_range(targets.entries)));
}

std::vector<Image> Build::images_of(llvm::ArrayRef<const TargetEntry*> entries) const {
  std::vector<Image> all;
  for (const TargetEntry* entry : entries) llvm::append_range(all, entry->images);
  for (Image& image : all) image.toolkit = platform.toolkit;
  return all;
}

std::vector<catalog::Gpu> Build::cards() const {
  std::vector<catalog::Gpu> cards;
  for (catalog::Gpu gpu : platform.gpus) {
    if (!gpu.capability) continue;
    const auto own = catalog::native_target(*gpu.capability, platform.toolkit);
    if (own) gpu.capability = own->capability;  // the number by which this toolkit knows the card
    cards.push_back(std::move(gpu));
  }
  return cards;
}

catalog::Verdict Build::verdict_for(const catalog::Gpu& card, llvm::ArrayRef<Image> images) const {
  std::optional<catalog::Version> driver = platform.driver;
  const catalog::TargetInfo* info = catalog::find_target({*card.capability});
  if (driver && info && info->first_driver) driver = std::max(*driver, catalog::Version{*info->first_driver});
  return catalog::loads(images, *card.capability, driver);
}

report::Finding Build::finding(report::Rule rule, std::string message, const report::Location& where) const {
  report::Finding finding{rule, std::move(message), where.file.empty() ? targets.where : where};
  if (finding.where.file.empty() && !files.empty()) {
    finding.where = {*files.begin(), 1, 1};
    if (targets.origin == flags::TargetOrigin::flags) finding.label = "built with the flags given after --";
  } else if (finding.where.length > 0 && !files.empty()) {
    const std::string first = base::display_path(*files.begin());
    finding.label = "for " + (files.size() == 1 ? first
                                                : formatted("{0} and {1}", first,
                                                            base::counted(files.size() - 1, "other file")));
  }
  return finding;
}

std::vector<std::string> names_of(llvm::ArrayRef<catalog::Gpu> cards) {
  std::vector<std::string> names;
  for (const catalog::Gpu& card : cards) names.emplace_back(card.name);
  return names;
}

std::vector<Target> targets_named_by(const TargetEntry& entry) {
  std::vector<Target> named(entry.images.size());
  std::ranges::transform(entry.images, named.begin(), &Image::target);
  llvm::append_range(named, entry.passes);
  return named;
}

Refused refused_by_toolkit(const Build& build, catalog::Refusal::Kind kind) {
  Refused refused;
  for (const TargetEntry& entry : build.targets.entries) {
    std::vector<Target> named = targets_named_by(entry);
    llvm::erase_if(named, [&](Target target) {
      const auto refusal = catalog::refusal(target, build.platform.toolkit);
      return !refusal || refusal->kind != kind;
    });
    if (!named.empty()) refused.entries.push_back(&entry);
    refused.targets.insert(named.begin(), named.end());
  }
  return refused;
}

report::Finding refusal_finding(const Build& build, const Refused& refused, report::Rule rule) {
  const TargetEntry& entry = *refused.entries.front();
  const std::vector<Target> named = targets_named_by(entry);
  const Target first = *std::ranges::find_first_of(named, refused.targets);
  const catalog::Refusal refusal = *catalog::refusal(first, build.platform.toolkit);
  report::Finding finding = build.finding(rule, refusal.why, entry.where);
  finding.targets.assign(refused.targets.begin(), refused.targets.end());
  std::vector<std::string> others;
  for (const Target target : refused.targets)
    if (target != first)
      others.push_back(formatted("{0} ({1})", to_string(target), catalog::toolkit_range(target)));
  if (!others.empty()) finding.notes.push_back({"it also refuses " + base::join_words(others)});
  finding.notes.push_back({refusal.cure});
  return finding;
}

bool builds_nothing(const Build& build) {
  return !build.targets.entries.empty() &&
         refused_by_toolkit(build, catalog::Refusal::Kind::removed).entries.size() ==
             build.targets.entries.size();
}

std::vector<catalog::Gpu> cards_too_old(const Build& build) {
  std::vector<catalog::Gpu> cards = build.cards();
  llvm::erase_if(cards, [&](const catalog::Gpu& card) {
    return catalog::target_for(*card.capability, build.platform.toolkit).has_value();
  });
  return cards;
}

std::vector<Build> builds_of(const Project& project, llvm::ArrayRef<const Supported*> supported) {
  std::vector<Build> builds;
  std::map<decltype(setting_of({})), size_t> indices;
  const auto build_of = [&](const flags::Unit& unit) -> Build& {
    const auto [found, is_new] = indices.try_emplace(setting_of(unit.targets), builds.size());
    if (is_new) builds.emplace_back(unit.targets, flags::platform_for(unit.targets, project.platform));
    Build& build = builds[found->second];
    if (unit.targets.toolkit) build.named_toolkits.insert(*unit.targets.toolkit);
    for (const flags::Setting& setting : unit.settings)
      if (const auto toolkit = toolkit_named_by(setting)) build.named_toolkits.insert(*toolkit);
    return build;
  };
  std::set<llvm::StringRef> with_relocatable_code;  // build files
  for (const auto& [unit, pointer] : llvm::zip_equal(project.units, supported)) {
    if (!unit.is_cuda_file()) continue;
    Build& build = build_of(unit);
    build.files.insert(unit.file);
    const catalog::BuildSystem system = unit.targets.system;
    if (unit.flags.relocatable &&
        (system == catalog::BuildSystem::make || system == catalog::BuildSystem::nvcc)) {
      build.needs_matching_link = true;
      with_relocatable_code.insert(unit.targets.where.file);
    }
    const Supported& supports = *pointer;
    if (!supports) continue;
    if (!build.supports) build.supports.emplace(supports->begin(), supports->end());
    std::erase_if(*build.supports, [&](Target target) { return !llvm::is_contained(*supports, target); });
  }
  std::map<llvm::StringRef, std::set<catalog::Version>> linked_toolkits;  // by build file
  for (const flags::Unit& command : project.other_commands) {
    for (const flags::Setting& setting : command.settings)
      if (const auto toolkit = toolkit_named_by(setting)) linked_toolkits[command.file].insert(*toolkit);
    if (command.targets.entries.empty()) continue;
    Build& build = build_of(command);
    if (!command.flags.relocatable || !with_relocatable_code.contains(command.targets.where.file)) continue;
    build.link_insertions.push_back(command.targets.insertion);
    build.needs_matching_link = build.files.empty();
  }
  for (Build& build : builds) {
    const std::set<catalog::Version>& linked = linked_toolkits[build.targets.where.file];
    build.named_toolkits.insert(linked.begin(), linked.end());
  }
  mark_choices_for_old_cards(builds);
  return builds;
}

}  // namespace kernfit::rules
