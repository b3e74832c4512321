// The constant sizes that a C, C++ or Python file gives to OpenCL and to CUDA's driver. Such files are read
// as tokens, so a name has a value only if the whole file gives it just one.
#pragma once

#include <array>

#include "base/span.h"
#include "embedded/lexer.h"

namespace kernfit::embedded {

struct LaunchSize {
  enum class Kind { local_memory, work_group, grid, block, shared_memory };

  Kind kind;
  // 1 where it is not known. Memory is in the first: for OpenCL, with the kernel's earlier arguments.
  std::array<int64_t, 3> size{1, 1, 1};
  base::Span where;
};

// Quick for a file that names none of the calls. A file that asks the device for its limits gives nothing.
std::vector<LaunchSize> launch_sizes(llvm::StringRef text, Language language);

}  // namespace kernfit::embedded
