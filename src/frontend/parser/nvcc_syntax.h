#pragma once

#include <clang/Basic/LangOptions.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kernfit::frontend {

// The language in which text is split into tokens without being preprocessed.
clang::LangOptions raw_language();

// Rewrites what only nvcc can read into C++, keeping every offset. Returns nothing if there is none of it.
//
// - `kernel<<<grid, block>>>(arguments)` becomes `kernel $(grid, block)  (arguments)`, where the macro `$`
//   expands to nothing. That lets Clang treat kernels as the plain functions that they are to nvcc's overload
//   resolution, and accepts the `<< <` and `>> >` that formatters leave.
// - `#define UNROLL #pragma unroll` loses its pragma. It works under nvcc, which reads preprocessed text
// again.
std::optional<std::string> without_nvcc_syntax(llvm::StringRef text);

}  // namespace kernfit::frontend
