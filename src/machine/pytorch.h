#pragma once

// Finds an installed PyTorch by looking at files. Runs no Python.

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/version.h"

namespace kernfit::machine {

// The site-packages folders that a build here would import from, in order of preference: those of the active
// virtual and conda environments, of .venv and venv in the working directory, and of python3 on the PATH.
std::vector<std::string> python_package_dirs();

struct InstalledTorch {
  catalog::Version version;
  std::vector<std::string> include_dirs;  // with that of Python.h, if it is found
};

// The PyTorch or LibTorch that has this include folder, or the folder of its C++ front end.
std::optional<InstalledTorch> torch_with_headers_in(llvm::StringRef dir);

// The first in `python_package_dirs`.
std::optional<InstalledTorch> find_installed_torch();

}  // namespace kernfit::machine
