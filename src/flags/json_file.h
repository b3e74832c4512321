#pragma once

#include <llvm/Support/JSON.h>

#include "flags/document.h"

namespace kernfit::flags {

// Parses a document as JSON. The error names the file, the line and the cause.
llvm::Expected<llvm::json::Value> parse_json(const Document& document);

// The same for a build file, whose fault is left in `error`.
std::optional<llvm::json::Value> parse_json(const Document& document, SyntaxError& error);

}  // namespace kernfit::flags
