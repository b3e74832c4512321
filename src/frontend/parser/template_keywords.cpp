#include "frontend/parser/template_keywords.h"

#include <llvm/ADT/ArrayRef.h>

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;

// Whether these begin with `<...>(`, and do not look like comparisons.
bool is_template_call(llvm::ArrayRef<clang::Token> tokens) {
  constexpr size_t kLongest = 64;
  int angles = 0;
  int depth = 0;
  for (size_t at = 0; at + 1 < tokens.size() && at < kLongest; ++at) {
    depth += nesting_change(tokens[at]);
    if (depth < 0 || tokens[at].isOneOf(tok::semi, tok::ampamp, tok::pipepipe, tok::question)) break;
    if (depth == 0) angles += int{tokens[at].is(tok::less)} - closing_angles(tokens[at]);
    if (angles <= 0) return at > 0 && angles == 0 && tokens[at + 1].is(tok::l_paren);
  }
  return false;
}

}  // namespace

void add_template_keywords(Tokens& tokens, const clang::SourceManager& sources) {
  Tokens result;
  bool in_declarator =
      false;  // of a specialization, an instantiation or a friend, which take no such keyword
  for (size_t at = 0; at < tokens.size(); ++at) {
    const clang::Token& token = tokens[at];
    if (token.isOneOf(tok::kw_template, tok::kw_friend)) in_declarator = true;
    if (token.isOneOf(tok::semi, tok::l_brace)) in_declarator = false;
    const bool is_member =
        at > 1 && (tokens[at - 1].isOneOf(tok::period, tok::arrow) ||
                   (tokens[at - 1].is(tok::coloncolon) &&
                    (tokens[at - 2].is(tok::identifier) || closing_angles(tokens[at - 2]) > 0)));
    if (is_member && !in_declarator && token.is(tok::identifier) &&
        is_template_call(llvm::ArrayRef(tokens).drop_front(at + 1)) &&
        is_in_project(token.getLocation(), sources))
      result.push_back(make_token(tok::kw_template, token.getLocation()));
    result.push_back(token);
  }
  tokens = std::move(result);
}

}  // namespace kernfit::frontend
