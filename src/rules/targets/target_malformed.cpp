#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/text.h"
#include "builds/edit/target_edits.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"

namespace kernfit::rules {
namespace {

using catalog::Target;
using flags::TargetEntry;
using report::Finding;

Finding finding_at(const Build& build, const TargetEntry& entry, llvm::StringRef why) {
  const std::string quoted = "'" + entry.spelling + "'";
  return build.finding(
      report::Rule::target_malformed,
      why.starts_with(quoted) ? why.str() : formatted("{0} is not a valid target: {1}", quoted, why),
      entry.where);
}

void add_fix(Finding& finding, const builds::Edits& edits) {
  if (edits) finding.fix = report::Fix{report::Safety::safe, "", edits->front().text, *edits};
}

Finding misspelt(const Build& build, const TargetEntry& entry) {
  Finding finding = finding_at(build, entry, entry.malformed);
  add_fix(finding, builds::respell_target(entry));
  const std::vector<Target> intended = builds::intended_targets(entry);
  if (intended.empty())
    finding.notes.push_back({"`kernfit gpu NAME` gives the spelling for a card in each build system"});
  else if (!finding.fix)
    finding.notes.push_back({"write " + target_setting(intended, build.targets.system)});
  return finding;
}

Finding nonexistent(const Build& build, const TargetEntry& entry, Target target,
                    const catalog::Refusal& refusal) {
  Finding finding = finding_at(build, entry, refusal.why);
  finding.targets = {target};
  finding.notes.push_back({refusal.cure});
  const auto is_that_card = [&](const catalog::Image& image) {
    return image.target.capability == target.capability;
  };
  if (refusal.replacement && llvm::all_of(entry.images, is_that_card))
    add_fix(finding, builds::replace_target(entry, *refusal.replacement));
  return finding;
}

std::optional<Finding> check_entry(const Build& build, const TargetEntry& entry) {
  if (!entry.malformed.empty()) return misspelt(build, entry);
  for (const Target target : targets_named_by(entry)) {
    const auto refusal = catalog::refusal(target, build.platform.toolkit);
    if (refusal && refusal->kind == catalog::Refusal::Kind::malformed)
      return nonexistent(build, entry, target, *refusal);
    const Target shared = catalog::virtual_target(target);
    if (shared != target && llvm::StringRef(entry.spelling).contains(to_string(target, "compute_")))
      return nonexistent(build, entry, target,
                         {.why = formatted("{0} has no virtual architecture of its own", to_string(target)),
                          .cure = "write " + to_string(shared, "compute_"),
                          .replacement = target});
  }
  return std::nullopt;
}

// nvcc refuses a cubin for a family beside the plain cubin of the same number.
std::optional<Finding> family_clash(const Build& build) {
  const std::vector<catalog::Image> images = build.images();
  for (const TargetEntry& entry : build.targets.entries)
    for (const catalog::Image& image : entry.images) {
      const auto is_plain_twin = [&](const catalog::Image& other) {
        return other.kind == catalog::ImageKind::cubin && catalog::clash(other.target, image.target);
      };
      if (image.kind != catalog::ImageKind::cubin || image.target.suffix != catalog::Suffix::family ||
          llvm::none_of(images, is_plain_twin))
        continue;
      const std::string plain = to_string(Target{image.target.capability});
      Finding finding =
          build.finding(report::Rule::target_malformed,
                        formatted("nvcc refuses cubins for both {0} and {0}f", plain), entry.where);
      finding.notes.push_back(
          {formatted("keep {0}f, whose cubin loads on the same cards; PTX for {0} may stay", plain)});
      return finding;
    }
  return std::nullopt;
}

Findings check_build(const Build& build) {
  std::vector<Finding> findings;
  if (!build.targets.conflict.empty())
    findings.push_back(build.finding(report::Rule::target_malformed,
                                     "these targets cannot be built: " + build.targets.conflict));
  if (auto finding = family_clash(build)) findings.push_back(std::move(*finding));
  for (const TargetEntry& entry : build.targets.entries) {
    std::optional<Finding> finding = check_entry(build, entry);
    if (!finding) continue;
    if (!findings.empty() && findings.back().where == finding->where)  // as flags on a command line are
      findings.back().notes.push_back({finding->message});
    else
      findings.push_back(std::move(*finding));
  }
  return findings;
}

Findings check(const Project&, llvm::ArrayRef<Build> builds) {
  Findings findings;
  for (const Build& build : builds) llvm::append_range(findings, check_build(build));
  return findings;
}

}  // namespace

Checks target_malformed() { return {.builds = check}; }

}  // namespace kernfit::rules
