#pragma once

#include "builds/cmake/model.h"
#include "builds/uses_flags.h"
#include "flags/unit.h"

namespace kernfit::builds::cmake {

// The place for a line that adds flags to CUDA_NVCC_FLAGS before `call`.
EditSite find_cuda_insertion(FileSpan call);

// An option with no text, whose site is a new line after `enabling` that adds to CMAKE_CUDA_FLAGS.
Setting place_for_options(FileSpan enabling);

// Says where a target that falls back to nvcc's default should be given a setting.
// `first_call` makes the first such target of its directory.
void offer_setting(BuildTargets& targets, const Target& target, FileSpan first_call, const Model& model,
                   bool has_cache);

}  // namespace kernfit::builds::cmake
