#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/advice.h"
#include "catalog/load.h"
#include "catalog/platform.h"
#include "flags/unit.h"
#include "report/finding.h"
#include "rules/checks.h"

namespace kernfit::rules {

// One setting of targets, and the files that it applies to.
struct Build {
  const flags::BuildTargets& targets;
  catalog::Platform platform;   // with the toolkit that the build names, unless the user named one
  std::set<std::string> files;  // none where only links and host files have this setting
  std::optional<std::set<catalog::Target>> supports;  // by every file of which that is known

  std::set<catalog::Version> named_toolkits;
  std::vector<flags::EditSite> link_insertions;  // of the commands that link its relocatable code
  bool needs_matching_link = false;      // its relocatable code is compiled and linked with separate settings
  bool is_choice_for_old_cards = false;  // the same build file has newer targets for these files elsewhere

  // Whether its targets decide on which cards a program runs.
  bool makes_device_code() const { return !files.empty() || !link_insertions.empty(); }
  bool code_supports(catalog::Target target) const;

  // What these entries, or all of them, put into the binary.
  std::vector<catalog::Image> images() const;
  std::vector<catalog::Image> images_of(llvm::ArrayRef<const flags::TargetEntry*> entries) const;

  // The named cards that run CUDA.
  std::vector<catalog::Gpu> cards() const;

  // The verdict for one of them, under the oldest driver that it can have.
  catalog::Verdict verdict_for(const catalog::Gpu& card, llvm::ArrayRef<catalog::Image> images) const;

  // A finding at `where`, or if that is in no file, at the setting, or else at the first source.
  report::Finding finding(report::Rule rule, std::string message, const report::Location& where = {}) const;
};

// For Finding::cards.
std::vector<std::string> names_of(llvm::ArrayRef<catalog::Gpu> cards);

// The virtual and real targets that an entry names.
std::vector<catalog::Target> targets_named_by(const flags::TargetEntry& entry);

// The entries that the toolkit refuses for one kind of reason.
struct Refused {
  std::vector<const flags::TargetEntry*> entries;
  std::set<catalog::Target> targets;
};
Refused refused_by_toolkit(const Build& build, catalog::Refusal::Kind kind);

// One finding for them all, which gives the reason for the first.
report::Finding refusal_finding(const Build& build, const Refused& refused, report::Rule rule);

// Whether the toolkit has removed every target that the build names.
bool builds_nothing(const Build& build);

// The named cards that are too old for the toolkit.
std::vector<catalog::Gpu> cards_too_old(const Build& build);

// The targets that the code of a unit works on, if that is known.
using Supported = std::optional<std::vector<catalog::Target>>;

// Groups a project's CUDA units by the setting that gives them their targets. `supported` is for each unit.
std::vector<Build> builds_of(const Project& project, llvm::ArrayRef<const Supported*> supported);

// The checks of a rule that judges each build by itself.
template <auto check>
Checks for_each_build() {
  return {.builds = [](const Project&, llvm::ArrayRef<Build> builds) {
    Findings findings;
    for (const Build& build : builds)
      if (std::optional<report::Finding> finding = check(build)) findings.push_back(std::move(*finding));
    return findings;
  }};
}

}  // namespace kernfit::rules
