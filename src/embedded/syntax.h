#pragma once

#include <llvm/ADT/SmallVector.h>

#include <vector>

#include "embedded/lexer.h"

namespace kernfit::embedded {

// Token indices, from `begin` up to but not including `end`.
struct TokenRange {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
};

// A host file as tokens, with its brackets matched and its blocks known. That is all the structure that
// following a string needs, and it can be had without headers or a compile command. A C directive counts as
// a bracket that its line end closes. Building it takes linear time; the text must outlive it.
class Syntax {
 public:
  static constexpr size_t kNone = ~size_t{0};

  Syntax(llvm::StringRef text, Language language);

  llvm::StringRef text() const { return text_; }
  Language language() const { return language_; }
  bool python() const { return language_ == Language::python; }
  size_t size() const { return nodes_.size(); }

  // An index outside the file, `kNone` included, gives a token of kind `end`.
  const Token& operator[](size_t index) const { return node(index).token; }

  // The index after this token or, for an opening bracket, after its group.
  size_t next(size_t index) const;
  // Where the token or group before `index` begins.
  size_t previous(size_t index) const;
  // The bracket that a token stands in, and what a bracket holds.
  size_t parent(size_t index) const { return node(index).parent; }
  TokenRange inside(size_t bracket) const;
  // The parts of `range` between the separators that stand outside brackets.
  llvm::SmallVector<TokenRange> split(TokenRange range, llvm::StringRef separator = ",") const;
  // The expression that goes on from `index`, up to a comma, an `=` or the end of its statement or group.
  TokenRange expression_at(size_t index) const;
  // The same, taken from its beginning.
  TokenRange expression_around(size_t index) const;

  // The end of the block or #if branch that holds a token: the code up to there runs only if the token has
  // run.
  size_t block_end(size_t index) const { return node(index).block_end; }

  // "define" for the directive at `index`; empty if there is none.
  llvm::StringRef directive_name(size_t index) const;
  // The #endif of the #if at `index`.
  size_t endif_of(size_t index) const { return node(index).endif; }

 private:
  struct Node {
    Token token;
    size_t partner = kNone;
    size_t parent = kNone;
    size_t block_end = kNone;
    size_t endif = kNone;
  };

  const Node& node(size_t index) const { return index < nodes_.size() ? nodes_[index] : outside_; }
  bool ends_expression(size_t index) const;
  bool opens_block(size_t index) const;
  void lex();
  void match_brackets();
  void find_brace_blocks();
  void find_conditional_blocks();
  void find_indented_blocks();

  llvm::StringRef text_;
  Language language_;
  std::vector<Node> nodes_;
  Node outside_;
};

}  // namespace kernfit::embedded
