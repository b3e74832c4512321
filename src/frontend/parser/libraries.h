#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/version.h"
#include "flags/unit.h"

namespace kernfit::frontend {

// Where this machine keeps the headers that are not the project's.
struct Libraries {
  std::optional<catalog::Version> toolkit;  // of the installed CUDA headers; absent if built-in ones stand in
  std::vector<std::string> include_dirs;    // the toolkit's, then the host compiler's, in search order
  std::string triple;
};

// Prefers an installed toolkit of the version `wanted`; KERNFIT_HEADERS=builtin ignores every toolkit.
// Runs no compiler, and takes about a millisecond.
Libraries find_libraries(std::optional<catalog::Version> wanted);

// Whether a folder belongs to the system or to a Python package.
bool holds_library(llvm::StringRef dir);

// Moves each -I folder that holds a library, such as PyTorch's, to the system folders, and drops those
// that `libraries` has already or that hold another toolkit.
flags::CompileFlags sort_include_dirs(flags::CompileFlags flags, const Libraries& libraries,
                                      const std::string& file);

}  // namespace kernfit::frontend
