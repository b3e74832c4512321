// Thrust and CUB put their types in a namespace that is named after the build's targets, such as
// THRUST_300001_SM_750_900_NS. So two files that pass such a type link only if they have the same targets.
#pragma once

#include "check/pipeline.h"

namespace kernfit::check {

// What nvcc gives as __CUDA_ARCH_LIST__, such as "750,900". Empty if the targets are unknown.
std::string arch_list_of(const flags::Unit& unit);

bool has_thrust_namespace(llvm::StringRef symbol);

// A mangled name as it is under these targets.
std::string with_arch_list(llvm::StringRef symbol, std::string arch_list);

// Pairs of CUDA files of which one defines such a symbol, and the other needs it.
std::set<std::pair<std::string, std::string>> files_tied_by_thrust(const Snapshot& snapshot);

}  // namespace kernfit::check
