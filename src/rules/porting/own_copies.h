#pragma once

#include "rules/porting/project_text.h"

namespace kernfit::rules {

// How a finding of builtin-redefined describes the fix that `repair_own_copies` is to give edits. An empty
// condition deletes the definition.
report::Fix own_copy_fix(llvm::StringRef condition);

// Also reports a copy that only the host pass sees, as under `#if __CUDA_ARCH__ < 600`.
void repair_own_copies(ProjectText& project, Findings& findings);

}  // namespace kernfit::rules
