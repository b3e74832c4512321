// A shared header often chooses a constant by the target, and most of its includers never use it:
//
//   #if __CUDA_ARCH__ >= 800
//   #define BLOCKS 2
//   #else
//   #define BLOCKS 1
//   #endif
//
// Such a condition is dormant. It calls for another pass only in a unit that names one of its macros, or
// includes a library after it.
#pragma once

#include <optional>

#include "frontend/passes/pass.h"

namespace kernfit::frontend {

// For the conditional whose #if has its name at `opening`. Nothing unless all its branches only define and
// undefine macros.
std::optional<DormantCondition> read_dormant_condition(clang::SourceLocation opening,
                                                       const clang::Preprocessor& preprocessor);

// At the end of the unit: narrows `facts` by the dormant conditions that matter after all, or by `all`.
void wake_dormant_conditions(const clang::Preprocessor& preprocessor, catalog::Target pass, bool all,
                             PassFacts& facts);

}  // namespace kernfit::frontend
