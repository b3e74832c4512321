#pragma once

// Finds installed CUDA toolkits by looking at files. Runs nothing.

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/version.h"

namespace kernfit::machine {

struct InstalledToolkit {
  std::string root;          // with links followed
  catalog::Version version;  // major and minor, as its runtime header states
  std::string nvcc;          // empty where only the headers are installed
  // The folder of cuda_runtime.h first, then those of CCCL and of other Python wheels. A distribution's
  // package gives /usr/include.
  std::vector<std::string> include_dirs;
};

// The folders that nvcc gives the linker, that of the driver's stub last.
std::vector<std::string> library_dirs(const InstalledToolkit& toolkit);

// The toolkit at `root`, laid out as by NVIDIA's installers, conda, a Python wheel or a distribution.
std::optional<InstalledToolkit> toolkit_at(llvm::StringRef root);

// The toolkit that a compiler belongs to.
std::optional<InstalledToolkit> toolkit_of_nvcc(llvm::StringRef nvcc);

// The toolkit that a build would use: the first of $CUDA_HOME, $CUDA_PATH, $CUDACXX, nvcc on the PATH,
// /usr/local/cuda, /opt/cuda, the active conda environment, wheels (see python_package_dirs), and
// /usr/local/cuda-*, newest first. Takes a few dozen system calls.
std::optional<InstalledToolkit> find_installed_toolkit();

// Every toolkit in those places, in that order, each once.
std::vector<InstalledToolkit> find_installed_toolkits();

}  // namespace kernfit::machine
