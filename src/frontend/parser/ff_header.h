#pragma once

#include <llvm/ADT/StringRef.h>

namespace kernfit::frontend {

// The text of include/kernfit/ff.h.
llvm::StringRef ff_header();

// The front end searches this folder last, so that code which uses ff.h is checked in full even where the
// header is not installed.
inline constexpr llvm::StringLiteral kFfIncludeDir = "/<kernfit>/include";
inline constexpr llvm::StringLiteral kFfHeaderPath = "/<kernfit>/include/kernfit/ff.h";

}  // namespace kernfit::frontend
