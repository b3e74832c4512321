// nvcc's dialect on top of Clang.
//
// Clang's own CUDA mode is another language: it overloads on __host__ and __device__, brings its own math
// library, and resolves pow(float, int) to float where nvcc goes to double. So files are parsed the way nvcc
// sees them: as C++ for the host, with nvcc's macros, the toolkit's real headers, and __device__ and its kin
// reduced to annotations (builtin/nvcc.h).
//
// Library headers always see one recent __CUDA_ARCH__, so that they declare everything and can be read once
// for all targets. Only the project's files see the target of the pass.
#pragma once

#include <set>

#include "frontend/parser/libraries.h"

namespace kernfit::frontend {

// All that a parse needs, short of a file and the project's own flags. Files whose dialects are equal can
// share their library headers.
struct Dialect {
  std::vector<std::string> arguments;
  std::vector<std::string> installed_dirs;  // as in FileView
  bool windows = false;

  auto operator<=>(const Dialect&) const = default;
};

// `flags` have been through sort_include_dirs. `toolkit` is the version that the code is judged by.
Dialect cuda_dialect(const flags::CompileFlags& flags, const std::set<std::string>& library_headers,
                     const Libraries& libraries, catalog::Version toolkit);

// Libraries that projects keep a copy of, by how their headers are included. They are libraries there too.
inline constexpr llvm::StringRef kEmbeddedLibraries[] = {"Eigen/", "glm/"};

// Whether a macro changes nothing in a library's headers that a rule could see.
bool is_ignored_by_libraries(llvm::StringRef macro);

// The -D and -U arguments that are not part of the dialect.
std::vector<std::string> project_macros(const flags::CompileFlags& flags);

}  // namespace kernfit::frontend
