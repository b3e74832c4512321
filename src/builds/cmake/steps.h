#pragma once

#include "builds/cmake/generate.h"

namespace kernfit::builds::cmake {

// What a variable or target stands for, of the packages that come with a toolkit or a compiler.
std::optional<std::string> package_value(llvm::StringRef name);

// The commands that `cmake --build` would run for a project. `cuda` is what `generate` made of it.
Steps steps_of(const Model& model, llvm::ArrayRef<CudaTarget> cuda, Reading& reading);

}  // namespace kernfit::builds::cmake
