// What the text still tells about code that did not parse, most often for want of a header.
#pragma once

#include "frontend/parser/parsed.h"

namespace kernfit::rules {

// Whether a word before the function's name is an unknown macro, which may stand for __device__.
bool has_unknown_specifier(const clang::FunctionDecl& function, const frontend::Parsed& parsed);

// Whether a launch of the kernel was lost to an error, and with it the sizes that it passes.
bool has_unreadable_launch(const clang::FunctionDecl& kernel, const frontend::Parsed& parsed);

}  // namespace kernfit::rules
