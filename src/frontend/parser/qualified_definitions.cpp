#include "frontend/parser/qualified_definitions.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using TokenRange = llvm::ArrayRef<clang::Token>;

// Whether the tokens hold the annotation that __device__ or __host__ has become.
bool is_marked(TokenRange head, llvm::StringRef quoted_mark) {
  return llvm::any_of(head, [&](const clang::Token& token) {
    return token.is(tok::string_literal) && token.getLiteralData() &&
           llvm::StringRef(token.getLiteralData(), token.getLength()) == quoted_mark;
  });
}

// Appends a declaration of the top level.
void append(Tokens& result, TokenRange declaration,
            const llvm::DenseSet<const clang::IdentifierInfo*>& namespaces) {
  const auto is_qualifier = [&](size_t at) {
    return at + 3 < declaration.size() && declaration[at].is(tok::identifier) &&
           namespaces.contains(declaration[at].getIdentifierInfo()) &&
           declaration[at + 1].is(tok::coloncolon);
  };
  int depth = 0;
  for (size_t begin = 0; begin < declaration.size() && declaration.back().is(tok::r_brace); ++begin) {
    depth += nesting_change(declaration[begin]);
    size_t name = begin;
    while (depth == 0 && is_qualifier(name)) name += 2;
    const TokenRange head = declaration.take_front(begin);
    if (name == begin || declaration[name + 1].isNot(tok::l_paren)) continue;
    if (!is_marked(head, "\"device\"") || is_marked(head, "\"host\"")) break;
    result.push_back(make_token(tok::kw_namespace, declaration.front().getLocation()));
    llvm::append_range(result, declaration.slice(begin, name - 1 - begin));
    result.push_back(make_token(tok::l_brace, declaration.front().getLocation()));
    llvm::append_range(result, head);
    llvm::append_range(result, declaration.drop_front(name));
    return result.push_back(declaration.back());
  }
  llvm::append_range(result, declaration);
}

}  // namespace

void QualifiedDefinitions::move_into_namespaces(Tokens& tokens) {
  Tokens result;
  size_t begin = 0;
  int depth = 0;
  bool names_namespace = false;
  for (const auto& [at, token] : llvm::enumerate(tokens)) {
    names_namespace =
        token.is(tok::kw_namespace) || (names_namespace && token.isOneOf(tok::identifier, tok::coloncolon));
    if (names_namespace && token.is(tok::identifier)) namespaces_.insert(token.getIdentifierInfo());
    depth += nesting_change(token);
    if (at + 1 < tokens.size() && (depth != 0 || !token.isOneOf(tok::semi, tok::r_brace))) continue;
    append(result, TokenRange(tokens).slice(begin, at + 1 - begin), namespaces_);
    begin = at + 1;
  }
  tokens = std::move(result);
}

}  // namespace kernfit::frontend
