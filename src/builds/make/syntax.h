#pragma once

#include <vector>

#include "builds/uses_flags.h"
#include "flags/traced.h"

namespace kernfit::builds::make {

// A logical line of a makefile.
struct Line {
  enum class Kind { statement, condition, otherwise, end, definition };

  Kind kind = Kind::statement;
  Traced text;  // without comment and continuations
  // For a line that starts with a tab, the line as the shell would get it; for a definition, its body.
  Traced command;
  FileSpan where;
  size_t partner = 0;  // for a condition or an else, the index of the next else or endif
};

struct Script {
  std::vector<Line> lines;
  SyntaxError error;
};

// Splits text into logical lines and pairs up its conditionals, in linear time.
Script parse(const Traced& text);

// The index of the first of `characters` that stands outside any $(...), or npos.
size_t find_outside(llvm::StringRef text, llvm::StringRef characters, size_t from = 0);

// The index of the bracket that closes the one at `open`, or npos.
size_t closing_bracket(llvm::StringRef text, size_t open);

// What "%" stands for if `pattern` matches `word`.
std::optional<llvm::StringRef> match_stem(llvm::StringRef pattern, llvm::StringRef word);

// `pattern` with its first "%" replaced.
Traced with_stem(const Traced& pattern, const Traced& stem);

// The word that `text` starts with.
llvm::StringRef first_word(llvm::StringRef text);

// Whether the word may stand before the name of a variable that is being set.
bool is_modifier(llvm::StringRef word);

}  // namespace kernfit::builds::make
