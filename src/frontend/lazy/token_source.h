#pragma once

#include <llvm/Support/Allocator.h>

#include "frontend/lazy/expansion_cache.h"
#include "frontend/lazy/macro_history.h"
#include "frontend/parser/tokens.h"

namespace clang {
class Lexer;
}

namespace kernfit::frontend {

// Null inside a macro's expansion.
clang::Lexer* file_lexer(const clang::Preprocessor& preprocessor);

// The text between a pair of brackets in a library, which has not been preprocessed.
struct Skipped {
  clang::FileID file;
  unsigned begin = 0;
  clang::SourceLocation closing;
  size_t time = 0;  // see MacroHistory
};

// The text that a placeholder token stands for; null for any other token.
inline const Skipped* skipped_by(const clang::Token& token) {
  return token.is(clang::tok::eof) ? static_cast<const Skipped*>(token.getEofData()) : nullptr;
}

// The preprocessor's output, one token at a time, with a way to pass over bracketed text and come back to it.
class TokenSource {
 public:
  explicit TokenSource(clang::Preprocessor& preprocessor);
  TokenSource(const TokenSource&) = delete;
  TokenSource& operator=(const TokenSource&) = delete;

  const clang::Token& token() const { return token_; }
  bool in_library() const { return in_library_; }
  void advance();

  // At a `(` or `{`: makes the closing bracket the next token, and returns a placeholder for what lies
  // between. Returns nothing, and does nothing, if it takes the preprocessor to find that bracket. A
  // parenthesis is not skipped if it may hold a declarator, as in `void (*name)(int)`.
  std::optional<clang::Token> skip_group();

  // A placeholder that stands for no text.
  clang::Token empty_placeholder() { return placeholder_for({.time = time()}); }

  // Calls `use`, in which `replay` may be called. The input must have ended.
  void in_the_past(llvm::function_ref<void()> use);
  // Calls `read`, for which the tokens are those of skipped text, and then an end of file.
  void replay(const Skipped& text, llvm::function_ref<void()> read);

  clang::Preprocessor& preprocessor() const { return preprocessor_; }
  size_t time() const { return history_->now(); }

  template <class T>
  llvm::ArrayRef<T> keep(llvm::ArrayRef<T> values) {
    return values.copy(memory_);
  }

 private:
  void lex_in_library();
  clang::Token placeholder_for(const Skipped& text);

  clang::Preprocessor& preprocessor_;
  MacroHistory* history_;       // owned by the preprocessor
  ExpansionCache* expansions_;  // likewise
  Tokens expanded_;             // from there, the next one last
  llvm::BumpPtrAllocator memory_;
  clang::Token token_{};
  clang::SourceLocation replay_end_;
  bool in_library_ = false;
};

}  // namespace kernfit::frontend
