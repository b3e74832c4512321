#pragma once

// Targets and cards, listed in a sentence.

#include <llvm/ADT/SmallVectorExtras.h>

#include <set>
#include <string>

#include "base/text.h"
#include "catalog/gpu.h"
#include "catalog/target.h"

namespace kernfit::catalog {

// "sm_75, sm_86 and sm_90a".
inline std::string join_targets(const std::set<Target>& targets, llvm::StringRef prefix = "sm_") {
  return base::join_words(
      llvm::map_to_vector(targets, [&](Target target) { return to_string(target, prefix); }));
}

// "Tesla T4 (capability 7.5) or Apple M2".
inline std::string describe(llvm::ArrayRef<Gpu> gpus, llvm::StringRef conjunction) {
  return base::join_words(llvm::map_to_vector(gpus, [](const Gpu& gpu) { return describe(gpu); }),
                          conjunction);
}

}  // namespace kernfit::catalog
