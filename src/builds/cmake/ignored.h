#pragma once

#include "builds/cmake/generate.h"
#include "builds/cmake/interpreter.h"

namespace kernfit::builds::cmake {

// The target-ignored findings of a project. Sets `setting_ignored` on the units that they concern.
std::vector<report::Finding> find_ignored_settings(const Model& model, std::vector<CudaTarget>& targets,
                                                   ParseCache& parsed);

}  // namespace kernfit::builds::cmake
