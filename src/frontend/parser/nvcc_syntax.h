#pragma once

#include <clang/Basic/LangOptions.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kernfit::frontend {

// The language in which text is split into tokens without being preprocessed.
clang::LangOptions raw_language();

// Respells what only nvcc takes, keeping every offset. Returns nothing if there is none.
// - `#define UNROLL #pragma unroll` works as nvcc reads preprocessed text again. The pragma is blanked.
// - In `extern "C"__global__`, Clang sees a literal's suffix and GCC a macro. The space is moved.
std::optional<std::string> without_nvcc_syntax(llvm::StringRef text);

}  // namespace kernfit::frontend
