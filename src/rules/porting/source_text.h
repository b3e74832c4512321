#pragma once

// A C, C++ or CUDA file as tokens, before preprocessing. Repairs work on this rather than on an AST, because
// they must reach host files, macro bodies and the branches that one configuration leaves out.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "report/finding.h"

namespace kernfit::rules {

class SourceText {
 public:
  static constexpr size_t kNone = ~size_t{0};

  // `<<`, `>>` and a launch's brackets come as single characters.
  struct Token {
    llvm::StringRef text;
    size_t directive = kNone;  // the one that it is part of
    size_t branch = kNone;     // the innermost around it
    int braces = 0;            // how many are open before it
  };

  // Tokens are named by their index, and a run of them by its first and the one after its last.
  struct Run {
    size_t begin = 0;
    size_t end = 0;
  };

  struct Directive {
    llvm::StringRef name;     // "include", "define", ...
    llvm::StringRef operand;  // the header without its brackets, or the first word
    Run tokens;               // from the #
  };

  // What follows an #if, #elif or #else.
  struct Branch {
    size_t directive = 0;
    size_t parent = kNone;
    size_t previous = kNone;  // of the same #if
    bool is_include_guard = false;
  };

  SourceText(std::string path, std::string bytes);
  SourceText(const SourceText&) = delete;
  SourceText& operator=(const SourceText&) = delete;

  const std::string& path() const { return path_; }
  llvm::StringRef bytes() const { return bytes_; }
  llvm::ArrayRef<Token> tokens() const { return tokens_; }
  llvm::ArrayRef<Directive> directives() const { return directives_; }
  llvm::ArrayRef<Branch> branches() const { return branches_; }

  // Empty past either end of the file.
  llvm::StringRef operator[](size_t token) const { return token < tokens_.size() ? tokens_[token].text : ""; }
  llvm::StringRef text(Run run) const;
  bool is_word(size_t token) const;
  // The tokens with this text, in order. The first call indexes the file.
  llvm::ArrayRef<size_t> occurrences(llvm::StringRef word) const;
  bool mentions(llvm::StringRef word) const { return !occurrences(word).empty(); }
  // The macro in whose definition the token stands; empty if none.
  llvm::StringRef macro_around(size_t token) const;

  size_t offset(size_t token) const { return tokens_[token].text.begin() - bytes_.data(); }
  size_t end_offset(size_t token) const { return offset(token) + tokens_[token].text.size(); }
  size_t token_at(size_t offset) const;  // the first that starts there or later
  size_t token_at(const report::Location& where) const;
  report::Location locate(Run run) const;

  // The partner of a bracket, `<` included. kNone if it has none.
  size_t closing(size_t open) const;
  size_t opening(size_t close) const;
  // What stands between the commas inside a bracket.
  std::vector<Run> arguments(size_t open) const;
  // The `(` that follows a function's name, past any template arguments and launch configuration, or kNone.
  size_t call_bracket(size_t name) const;
  // The first token of the statement or declaration, and its `;` or whatever else ends it.
  size_t statement_start(size_t token) const;
  size_t statement_end(size_t token) const;
  // The first token of the declaration that holds the token and is inside no braces at all.
  size_t outermost_start(size_t token) const;
  bool is_inside(size_t token, size_t branch) const;
  // Whether a condition around it tests a version, or is `#if 0`.
  bool is_guarded_by_version(size_t token) const;

  // In the new text, "\n" becomes the file's own line ending.
  report::Edit replace(Run run, llvm::StringRef text) const;
  report::Edit insert(size_t offset, llvm::StringRef text) const;
  // Also removes lines that become empty, with a comment at their end.
  report::Edit erase(Run run) const;
  // Whole lines, above a declaration and its comments.
  report::Edit insert_above(size_t token, llvm::StringRef lines) const;
  // Whole lines, after the line on which the token ends.
  report::Edit insert_below(size_t token, llvm::StringRef lines) const;
  // An #include that is in force at the token, beside the file's others. `header` has its brackets.
  report::Edit include_before(size_t token, llvm::StringRef header) const;

 private:
  void lex();
  void read_directives();
  bool is_beside(size_t token, size_t other) const;
  size_t line_start(size_t offset) const;
  size_t next_line(size_t offset) const;
  report::Edit edit(size_t begin, size_t end, llvm::StringRef text) const;

  std::string path_;
  std::string bytes_;
  uint64_t hash_;
  base::LineIndex lines_;
  std::vector<Token> tokens_;
  std::vector<Directive> directives_;
  std::vector<Branch> branches_;
  std::vector<size_t> partners_;  // of (), [] and {}
  mutable llvm::DenseMap<llvm::StringRef, llvm::SmallVector<size_t, 2>> occurrences_;
};

}  // namespace kernfit::rules
