#include "rules/targets/target_rules.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

using catalog::Target;
using flags::TargetEntry;
using flags::TargetOrigin;
using report::Finding;
using report::Rule;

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
  return std::tuple(targets.origin, targets.setting_ignored, place(targets.where), std::move(entries));
}

std::vector<Build> builds_of(llvm::ArrayRef<AnalysedUnit> units, const catalog::Platform& platform) {
  std::vector<Build> builds;
  std::map<decltype(setting_of({})), size_t> indices;
  for (const auto& [unit, supports] : units) {
    if (!unit.is_cuda_file()) continue;
    const auto [found, is_new] = indices.try_emplace(setting_of(unit.targets), builds.size());
    Build& build = is_new ? builds.emplace_back(unit.targets, platform) : builds[found->second];
    build.files.insert(unit.file);
    build.links_by_hand |= unit.flags.relocatable && (unit.targets.system == catalog::BuildSystem::make ||
                                                      unit.targets.system == catalog::BuildSystem::nvcc);
    if (!supports) continue;
    if (!build.supports) build.supports.emplace(supports->begin(), supports->end());
    std::erase_if(*build.supports, [&](Target target) { return !llvm::is_contained(*supports, target); });
  }
  return builds;
}

bool builds_nothing(const Build& build) {
  return refused_by_toolkit(build, catalog::Refusal::Kind::removed).entries.size() ==
         build.targets.entries.size();
}

void mind_the_link(const Build& build, Finding& finding) {
  if (!build.links_by_hand || !finding.fix || finding.fix->safety == report::Safety::unsafe) return;
  finding.fix->safety = report::Safety::unsafe;
  finding.fix->effect = "the command that links this relocatable code needs the same targets";
}

// A goal such as `kepler:` beside `ampere:` is there for old cards, and with a new target would belie its
// name.
void mark_choices_for_old_cards(std::vector<Build>& builds) {
  std::set<std::pair<llvm::StringRef, llvm::StringRef>>
      served;  // build files, and sources that they can build
  for (const Build& build : builds)
    if (build.targets.origin == TargetOrigin::build_file &&
        refused_by_toolkit(build, catalog::Refusal::Kind::removed).entries.empty())
      for (const std::string& file : build.files) served.emplace(build.targets.where.file, file);
  for (Build& build : builds)
    build.is_choice_for_old_cards =
        builds_nothing(build) && llvm::all_of(build.files, [&](const std::string& file) {
          return served.contains({build.targets.where.file, file});
        });
}

// Where a setting is there but has no effect, moving it is the cure, and a second setting would hide that.
std::vector<Finding> check_build(const Build& build) {
  const bool setting_is_ignored = build.targets.setting_ignored;
  std::vector<Finding> findings = target_malformed(build);
  bool replaced = false;  // a fix changes the whole list to suit the cards, so another would add them twice
  for (const auto rule : {target_too_new, target_removed, target_unset, gpu_not_covered, ptx_too_new}) {
    std::optional<Finding> finding = rule(build);
    if (!finding || (setting_is_ignored && finding->rule == Rule::target_unset)) continue;
    if (setting_is_ignored || replaced) finding->fix.reset();
    replaced |= finding->rule == Rule::target_removed && finding->fix && builds_nothing(build);
    mind_the_link(build, *finding);
    findings.push_back(std::move(*finding));
  }
  return findings;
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
  if (build.targets.origin == TargetOrigin::nvcc_default) return adding_fix(build, build.cards());
  return retargeting_fix(build, failing);
}

void offer_fix_for_code(const Build& build, std::vector<Finding>& findings) {
  const std::optional<report::Fix> fix = fix_for_code(build);
  if (!fix) return;
  for (Finding& finding : findings) {
    const bool blames_target =
        finding.rule == Rule::feature_unavailable || finding.rule == Rule::fp64_unavailable;
    if (!blames_target || finding.fix || finding.targets.empty() || !build.files.contains(finding.where.file))
      continue;
    finding.fix = fix;
    mind_the_link(build, finding);
    if (build.targets.origin == TargetOrigin::nvcc_default) continue;
    // Demoted double still builds, and without named cards nothing says that the older ones may go.
    if (finding.rule == Rule::fp64_unavailable || build.cards().empty()) {
      finding.fix->safety = report::Safety::unsafe;
      finding.fix->effect = "older cards can no longer run the program";
    }
  }
}

}  // namespace

void check_targets(llvm::ArrayRef<AnalysedUnit> units, const catalog::Platform& platform,
                   std::vector<Finding>& findings) {
  std::vector<Build> builds = builds_of(units, platform);
  if (builds.empty()) return;
  mark_choices_for_old_cards(builds);
  std::vector<Finding> added;
  for (const Build& build : builds) {
    llvm::append_range(added, check_build(build));
    if (!build.targets.setting_ignored) offer_fix_for_code(build, findings);
  }

  // These hold for the whole project, and are said once.
  if (auto finding = driver_too_old(builds.front())) added.push_back(std::move(*finding));
  const auto is_opencl = [](const AnalysedUnit& one) { return one.unit.language != flags::Language::cuda; };
  if (llvm::none_of(units, is_opencl))
    if (auto finding = no_cuda_card(builds.front())) added.push_back(std::move(*finding));
  llvm::append_range(findings, added);
}

}  // namespace kernfit::rules
