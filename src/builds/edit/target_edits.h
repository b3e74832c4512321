#pragma once

// Edits to the targets of a build, in its own syntax and with its formatting kept. Each function gives
// nothing where the edit cannot be made safely: the setting is computed, stands in a generated file, or came
// from kernfit's command line. None does I/O.

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <vector>

#include "builds/uses_flags.h"
#include "flags/unit.h"

namespace kernfit::builds {

using Edits = std::optional<std::vector<report::Edit>>;

// Makes the build also yield `images`, which are cubins or PTX; a notation such as a list of numbers may
// yield both where one is asked for. Where nvcc's default applies, this writes a setting, which ends the
// default: pass the default's images too to keep them.
Edits add_targets(const BuildTargets& targets, llvm::ArrayRef<catalog::Image> images);

// Rewrites `entry` to name `target`, spelt correctly. It yields the same kinds of image as before.
Edits replace_target(const TargetEntry& entry, catalog::Target target);

// The targets that a malformed entry seems to mean: 7.5 and 8.6 for "sm_75,8.6". None if any part is unclear.
std::vector<catalog::Target> intended_targets(const TargetEntry& entry);

// Rewrites a malformed entry as its intended targets.
Edits respell_target(const TargetEntry& entry);

// Takes out `entries`, which point into targets.entries. Gives nothing if none would remain.
Edits remove_targets(const BuildTargets& targets, llvm::ArrayRef<const TargetEntry*> entries);

// Gives nvcc a further option: at the unit's setting that is an option with no text, or else beside its
// targets.
Edits add_option(const Unit& unit, const std::string& option);

// Takes an option out of its command, with its value.
Edits remove_setting(const Setting& setting);

// Gives an option another value, or repeats it for several.
Edits replace_setting(const Setting& setting, llvm::ArrayRef<std::string> values);

}  // namespace kernfit::builds
