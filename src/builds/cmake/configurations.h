#pragma once

#include "builds/cmake/interpreter.h"

namespace kernfit::builds::cmake {

// The configure presets of the project in `source` that bear on CUDA, each different set of values once.
std::vector<Configuration> read_presets(llvm::StringRef source, Reading& reading);

// The configuration that a CMakeCache.txt records.
Configuration read_cache(const Document& cache);

}  // namespace kernfit::builds::cmake
