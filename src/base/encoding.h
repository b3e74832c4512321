#pragma once

// A file that starts with a UTF-16 byte order mark is UTF-16, and is worked on as UTF-8. The bytes of any
// other file are its text. Nothing is guessed.

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

namespace kernfit::base {

// Nothing for UTF-16 that is malformed.
std::optional<std::string> decode(std::string bytes);

// The bytes for `text` in the encoding of the file that held `model`.
std::string encode_like(llvm::StringRef text, llvm::StringRef model);

}  // namespace kernfit::base
