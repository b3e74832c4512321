#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::make {

// One build for each makefile that none before it starts with a recursive make. The shallowest come first.
std::vector<Build> read_makefiles(llvm::ArrayRef<std::string> paths, Reading& reading);

}  // namespace kernfit::builds::make
