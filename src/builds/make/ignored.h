#pragma once

// Finds a variable that names targets which never reach nvcc.

#include "builds/make/makefile.h"

namespace kernfit::builds::make {

// The assignments that name targets, as flags or in a variable that some build system keeps them in.
std::vector<Assignment> target_settings(const Makefile& makefile);

// Whether the words of a command hold text from one of those.
bool draws_on_any(llvm::ArrayRef<Traced> words, llvm::ArrayRef<Assignment> settings);

// For a makefile none of whose `settings` reaches a compilation. Sets `setting_ignored` on the units
// concerned.
std::optional<report::Finding> find_ignored_setting(Makefile& makefile, llvm::ArrayRef<Assignment> settings,
                                                    std::vector<Unit>& units);

}  // namespace kernfit::builds::make
