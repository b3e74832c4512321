#pragma once

#include "builds/cmake/model.h"
#include "builds/eval/reading.h"

namespace kernfit::builds::cmake {

// A target that has CUDA files.
struct CudaTarget {
  const Target* target = nullptr;
  size_t index = 0;  // in Model::targets
  Traced settings;   // its architectures and its flags, for telling which commands they came from
  std::vector<Unit> units;
  std::vector<std::vector<Traced>> arguments;  // of nvcc, for each unit; only where steps are asked for
};

// What CMake's generate step would have nvcc do. `has_cache` says that the project is configured already.
std::vector<CudaTarget> generate(const Model& model, Reading& reading, bool has_cache);

// What the custom commands that run nvcc compile.
std::vector<Unit> custom_units(const Model& model, Reading& reading);

}  // namespace kernfit::builds::cmake
