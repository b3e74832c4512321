// Settings of Clang's preprocessor that it offers no way to change.
#pragma once

namespace clang {
class Preprocessor;
}

namespace kernfit::frontend {

// Makes `#include MACRO` work while a token is lexed unexpanded.
void always_expand_in_directives(clang::Preprocessor& preprocessor);

// Ignores `#pragma GCC diagnostic` and `#pragma GCC system_header` in libraries, where warnings are off
// anyway. After the first of them Clang searches a table for each warning that it might give, and each
// location.
void ignore_library_pragmas(clang::Preprocessor& preprocessor);

}  // namespace kernfit::frontend
