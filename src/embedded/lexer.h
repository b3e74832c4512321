#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

#include "base/text.h"

namespace kernfit::embedded {

// C++ and the kernel languages are read as C.
enum class Language { c, python };

// The language of a host file, by its name.
std::optional<Language> host_language(llvm::StringRef path);

enum class TokenKind {
  word,
  number,
  string,  // with its prefix and quotes
  character,
  symbol,
  comment,
  line_end,
  directive,  // the `#` that opens one; only `Syntax` tells it from a symbol
  end,
};

struct Token {
  TokenKind kind = TokenKind::end;
  size_t offset = 0;
  llvm::StringRef text;

  size_t end() const { return offset + text.size(); }
  bool is(llvm::StringRef spelling) const { return text == spelling; }
  bool is_any(std::initializer_list<llvm::StringRef> spellings) const {
    return llvm::is_contained(spellings, text);
  }
};

using base::is_word_byte;

// Several times faster than StringRef::find on a long text.
size_t find_fast(llvm::StringRef text, llvm::StringRef needle, size_t from = 0);

// The length of the line ending, or of the backslash and line ending, at the start of `text`; 0 for none.
size_t line_end_length(llvm::StringRef text);
size_t continuation_length(llvm::StringRef text);

// The first token at or after `offset`. Never fails: a literal or comment that is not closed runs as far as
// it can, and a byte that begins nothing is a symbol.
Token next_token(llvm::StringRef text, size_t offset, Language language = Language::c);

// Every token of C code but comments and line ends.
std::vector<Token> code_tokens(llvm::StringRef text);

}  // namespace kernfit::embedded
