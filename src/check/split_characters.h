#pragma once

// In Shift JIS, GBK and Big5, the second byte of a character may be that of a backslash. At the end of a //
// comment, a compiler that reads bytes then takes the next line into the comment, and one that knows the
// encoding does not. Which of them builds the file cannot be told, so such a comment is reported.

#include <llvm/ADT/StringRef.h>

#include <vector>

#include "report/finding.h"

namespace kernfit::check {

// One finding for each such comment that is followed by code.
std::vector<report::Finding> split_characters(const std::string& file, llvm::StringRef text);

}  // namespace kernfit::check
