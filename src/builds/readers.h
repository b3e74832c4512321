#pragma once

#include "builds/discovery.h"
#include "builds/eval/reading.h"

namespace kernfit::builds {

// Gives each build file to the reader for its kind.
std::vector<Build> read_build_files(const BuildFiles& files, Reading& reading);

}  // namespace kernfit::builds
