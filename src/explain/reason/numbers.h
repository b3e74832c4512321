#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

#include "catalog/target.h"
#include "catalog/version.h"

namespace kernfit::explain {

// The target in a phrase such as "sm_90a", "capability (8, 0)", "arch >= 750", "Ampere" or "A100". Absent if
// the catalog has no such target.
std::optional<catalog::Target> target_in(llvm::StringRef phrase);

// The first version in a phrase such as "at least 11.8", or "11080" as CUDA_VERSION writes it.
std::optional<catalog::Version> version_in(llvm::StringRef phrase);

}  // namespace kernfit::explain
