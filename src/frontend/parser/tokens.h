#pragma once

#include <clang/Lex/Token.h>

#include <vector>

namespace kernfit::frontend {

using Tokens = std::vector<clang::Token>;

// A keyword or punctuator that is not in the source.
inline clang::Token make_token(clang::tok::TokenKind kind, clang::SourceLocation at) {
  clang::Token token;
  token.startToken();
  token.setKind(kind);
  token.setLocation(at);
  return token;
}

// 1 for an opening parenthesis, bracket or brace, -1 for a closing one, and otherwise 0.
inline int nesting_change(const clang::Token& token) {
  namespace tok = clang::tok;
  return int{token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace)} -
         int{token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace)};
}

// Whether a declaration can follow these tokens, if their brackets are closed.
inline bool ends_declaration(const Tokens& tokens) {
  return tokens.empty() || tokens.back().isAnnotation() ||
         tokens.back().isOneOf(clang::tok::semi, clang::tok::r_brace);
}

// How many angle brackets the lexer has joined in this token.
inline int opening_angles(const clang::Token& token) {
  namespace tok = clang::tok;
  return token.is(tok::less) ? 1 : token.is(tok::lessless) ? 2 : token.is(tok::lesslessless) ? 3 : 0;
}
inline int closing_angles(const clang::Token& token) {
  namespace tok = clang::tok;
  return token.is(tok::greater)                 ? 1
         : token.is(tok::greatergreater)        ? 2
         : token.is(tok::greatergreatergreater) ? 3
                                                : 0;
}

}  // namespace kernfit::frontend
