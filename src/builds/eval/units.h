#pragma once

// Makes units from what a reader has found, and compares them.

#include <set>

#include "builds/uses_flags.h"
#include "flags/command_line.h"

namespace kernfit::builds {

// The unit for a file that a build file has compiled so. `where` stands in for locations that are missing.
Unit make_unit(llvm::StringRef file, const Invocation& invocation, catalog::BuildSystem system, Range where);

std::set<catalog::Image> images_of(const BuildTargets& targets);

// Whether two builds make the same images for the same reason.
bool same_images(const BuildTargets& a, const BuildTargets& b);

// Adds the units of another configuration, except where `units` has the file with the same images.
void add_configuration(std::vector<Unit>& units, std::vector<Unit> more, llvm::StringRef name);

// `doubts` has for each unit the undecided condition that its command runs under, if any. Where such commands
// disagree about a file, its targets become unknown.
void settle_alternatives(std::vector<Unit>& units, llvm::ArrayRef<Range> doubts);

// Where a reader could not follow a build file.
struct Gaps {
  Range lost_at;    // something that may have set targets
  Range broken_at;  // after this nothing is known
};

// Makes targets unknown where a gap bears on them, and then adds the `command` that would tell. `are_set`
// says that the build named them itself, so that what was lost cannot have been the setting.
void allow_for_gaps(BuildTargets& targets, const Gaps& gaps, bool are_set, llvm::StringRef command);

}  // namespace kernfit::builds
