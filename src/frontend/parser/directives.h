#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace kernfit::frontend {

struct Include {
  std::string name;
  bool quoted = false;
  bool leading = false;  // nothing comes before it but the file's guard and other includes
  std::string under;     // the macro of the `#ifdef` whose first branch it stands in, if any
};

// What a file's directives say, whichever way its conditions go.
struct Directives {
  std::vector<Include> includes;
  std::vector<std::string>
      library_settings;    // "GLM_FORCE_CUDA 1" for each #define that configures a template library
  bool guarded = false;    // a second #include of it does nothing
  std::string guard;       // the macro that sees to that, unless a pragma does
  std::string conditions;  // the names that its other conditions test, each between spaces
  std::string defined;     // the macros that it defines, likewise
};

// Takes one pass of Clang's lexer. A NUL must follow `text`.
Directives read_directives(llvm::StringRef text);

}  // namespace kernfit::frontend
