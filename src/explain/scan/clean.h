#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace kernfit::explain {

// The length of the terminal escape sequence that `text` starts with; 0 if it starts with none.
size_t escape_length(llvm::StringRef text);

// The length of what Docker, CI, MSBuild, cargo and loggers put before the line that `text` starts with.
// Looks at a few hundred bytes at most.
size_t prefix_length(llvm::StringRef text);

// A line as its program wrote it: without prefixes, escape sequences, control characters and the spaces
// around it, and with straight quotes for curly ones.
std::string clean_line(llvm::StringRef raw);

}  // namespace kernfit::explain
