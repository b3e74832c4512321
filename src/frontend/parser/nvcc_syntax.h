#pragma once

#include <clang/Basic/LangOptions.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kernfit::frontend {

// The language in which text is split into tokens without being preprocessed.
clang::LangOptions raw_language();

// Blanks the pragma in `#define UNROLL #pragma unroll`, keeping every offset. It works under nvcc, which
// reads preprocessed text again. Returns nothing if there is none.
std::optional<std::string> without_nvcc_syntax(llvm::StringRef text);

}  // namespace kernfit::frontend
