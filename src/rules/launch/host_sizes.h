#pragma once

#include "rules/context.h"

namespace kernfit::rules {

// launch-too-large and shared-memory-limit in a host file that nvcc does not compile.
Findings check_host_sizes(const std::string& path, llvm::StringRef text, const catalog::Platform& platform);

}  // namespace kernfit::rules
