#pragma once

#include "catalog/platform.h"
#include "check/outcome.h"
#include "check/surroundings.h"
#include "frontend/opencl/opencl.h"

namespace kernfit::check {

// Runs the rules over a .cl file, or over a host file and the programs in its strings. Runs in a worker.
Outcome analyse_opencl(const frontend::OpenclProgram& file, const catalog::Platform& platform,
                       SupplyIndex& index, base::Inputs& inputs);

}  // namespace kernfit::check
