#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::cmake {

// One build for each project among `lists`, the paths of CMakeLists.txt files with the shallowest first.
std::vector<Build> read_projects(llvm::ArrayRef<std::string> lists, llvm::ArrayRef<std::string> caches,
                                 Reading& reading);

}  // namespace kernfit::builds::cmake
