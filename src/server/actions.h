#pragma once

#include "server/document.h"
#include "server/view.h"

namespace kernfit::server {

inline constexpr llvm::StringLiteral kFixAllKind = "source.fixAll.kernfit";
inline constexpr llvm::StringLiteral kFixAllCommand = "kernfit.fixAll";
inline constexpr llvm::StringLiteral kFixAllTitle = "kernfit: apply all proved fixes in this file";

// For each finding on the lines of `range`, its fix and the comment that silences it. Then the command to fix
// all, if the file has a proved fix.
llvm::json::Array quick_fixes(const std::string& file, lsp::Range range, const Review& review, View& view);

}  // namespace kernfit::server
