#pragma once

// Makes units from what a reader has found, and compares them.

#include <set>

#include "builds/uses_flags.h"
#include "flags/command_line.h"

namespace kernfit::builds {

// The unit for a file that a build file has compiled so. `where` stands in for locations that are missing.
Unit make_unit(llvm::StringRef file, const Invocation& invocation, catalog::BuildSystem system,
               FileSpan where);

std::set<catalog::Image> images_of(const BuildTargets& targets);

// Whether two builds make the same images for the same reason.
bool same_images(const BuildTargets& a, const BuildTargets& b);

// Adds the units of another configuration, except where `units` has the file with the same images.
void add_configuration(std::vector<Unit>& units, std::vector<Unit> more, llvm::StringRef name);

// `doubts` has for each unit the undecided condition that its command runs under, if any. Where such commands
// disagree about a file, its targets become unknown.
void settle_alternatives(std::vector<Unit>& units, llvm::ArrayRef<FileSpan> doubts);

// Where a reader could not follow a build file.
struct Gaps {
  FileSpan skipped_at;  // something that may have set targets
  FileSpan error_at;    // after this nothing is known
};

// Makes targets unknown after an error, or after a skipped command unless `are_set` by the build itself. The
// reason then names the `command` that writes a compile database, if there is one. Any gap may hide a switch.
void allow_for_gaps(Invocation& invocation, const Gaps& gaps, bool are_set, llvm::StringRef command);

}  // namespace kernfit::builds
