#pragma once

// What the target-ignored checks of all build systems share.

#include <llvm/ADT/ArrayRef.h>

#include "builds/uses_flags.h"
#include "flags/traced.h"
#include "flags/unit.h"

namespace kernfit::builds {

// Whether some build system, or a common convention, keeps targets in a variable of this name.
bool is_target_variable(llvm::StringRef name);

// The images that a setting was meant to give, whichever build system's notation it is in.
std::vector<catalog::Image> images_meant(const Traced& value);

// `meant`, with PTX of its highest target if it has none and would replace nvcc's default, whose PTX serves
// every later card.
std::vector<catalog::Image> with_ptx_of_default(llvm::ArrayRef<catalog::Image> meant,
                                                const BuildTargets& targets);

// Whether `targets` compile for every capability in `images` anyway.
bool builds_all(const BuildTargets& targets, llvm::ArrayRef<catalog::Image> images);

// A finding at `setting`, which says what `affected` is built for instead.
report::Finding ignored_finding(report::Location setting, std::string message, const Unit& affected);

// Whether a setting stands for the same targets on every machine, once its spelling is corrected.
bool has_clear_meaning(const Traced& value);

// Whether a word of nvcc's flags is part of a flag that names a target.
bool is_target_word(const Traced& word);

// Gives the finding a safe fix.
void offer_fix(report::Finding& finding, std::string description, std::vector<report::Edit> edits);

// Marks the finding's fix, if it has one, as unsafe.
void mark_unsafe(report::Finding& finding, std::string effect);

}  // namespace kernfit::builds
