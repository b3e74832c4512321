#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::make {

// One build for each makefile that none before it starts with a recursive make. The shallowest come first.
std::vector<Build> read_makefiles(llvm::ArrayRef<std::string> paths, Reading& reading);

// Reads makefiles of other names that nothing has included or started, for the files that no build compiles
// yet.
std::vector<Build> read_other_makefiles(llvm::ArrayRef<std::string> paths, llvm::ArrayRef<Build> builds,
                                        Reading& reading);

}  // namespace kernfit::builds::make
