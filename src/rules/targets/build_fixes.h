#pragma once

// Plans the edits to a build's targets. No plan leaves out a card that the build served and the toolkit still
// can, or brings in a target that the toolkit or the code cannot do. None is made where target-ignored
// reports a setting: moving that is the cure, and a second setting would hide it.

#include "rules/targets/build.h"

namespace kernfit::rules {

// Builds for each of these cards too. Where nvcc's default applied, it stays if the code works on it.
std::optional<report::Fix> adding_fix(const Build& build, llvm::ArrayRef<catalog::Gpu> cards);

// The advice that goes with it: the whole setting as it should read, and why a card cannot be in it.
std::vector<report::Note> adding_advice(const Build& build, llvm::ArrayRef<catalog::Gpu> cards);

// Takes out entries that cannot be built. Where later cards relied on one, as they do on a lone sm_52 with
// its PTX, it is changed to the nearest target that works.
std::optional<report::Fix> retargeting_fix(const Build& build,
                                           llvm::ArrayRef<const flags::TargetEntry*> entries);

// The same for the entries that the toolkit has removed. It adds the named cards too, so that every finding
// about this build offers one and the same list.
std::optional<report::Fix> removal_fix(const Build& build);

// Gives the findings that blame a target for what the code lacks the edit to the build that cures them.
void offer_fix_for_code(const Build& build, Findings& findings);

}  // namespace kernfit::rules
