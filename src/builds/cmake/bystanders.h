// Some repositories hold a thousand programs in one CMake project, which takes seconds to evaluate under each
// of its presets. Most of those folders cannot bear on the files that are being checked.
#pragma once

#include "builds/cmake/interpreter.h"

namespace kernfit::builds::cmake {

// Smaller projects are read in full.
inline constexpr size_t kMostDirectoriesInFull = 100;

// Whether a folder has none of those files, names no folder of theirs, and only makes executables of its own.
bool is_bystander(const Document& lists, Interpreter& cmake);

}  // namespace kernfit::builds::cmake
