#pragma once

#include "builds/make/makefile.h"

namespace kernfit::builds::make {

// The steps of the default goal, with those of the makes that it starts. If they compile no CUDA, the steps
// of the other goals that do. `followed` gains each makefile that is read for them.
Steps steps_of(const MakeCall& call, Reading& reading, llvm::StringSet<>& followed);

}  // namespace kernfit::builds::make
