#pragma once

// PyTorch's headers take a compiler 15 seconds or more for each file, and are often not installed where code
// is checked. So a small model of them, src/frontend/builtin/torch, answers for every header of PyTorch.

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>

#include "flags/unit.h"

namespace kernfit::frontend {

// The include folder that stands for PyTorch's. Its files are made up as they are asked for.
inline constexpr llvm::StringLiteral kTorchIncludeDir = "/<kernfit>/torch-include";

// The text of a file below that folder: the #include lines for its parts of the model. Empty if PyTorch has
// no such header.
llvm::StringRef torch_header_text(llvm::StringRef path);

// Whether a header, as an #include names it, is PyTorch's.
bool is_torch_header(llvm::StringRef name);

// Adds, for a file that includes these library headers, what PyTorch's build passes and `flags` lack.
void add_torch_flags(flags::CompileFlags& flags, const std::set<std::string>& headers);

}  // namespace kernfit::frontend
