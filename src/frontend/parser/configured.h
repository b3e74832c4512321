// Headers that a configure script has yet to write, such as config.h from config.h.in.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace kernfit::frontend {

inline constexpr llvm::StringLiteral kTemplateSuffix = ".in";

// Below this folder, the path of any template is that of its header. It exists only inside the program.
inline constexpr llvm::StringLiteral kConfiguredRoot = "/<kernfit>/configured";

// The header for a Linux machine with CUDA. A value that only the script can tell is 0, or a feature that is
// off.
std::string configured_header(llvm::StringRef text);

}  // namespace kernfit::frontend
