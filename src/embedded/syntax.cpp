#include "embedded/syntax.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "base/text.h"

namespace kernfit::embedded {
namespace {

// How far a `{` may stand from the `namespace` or `class` that it belongs to, in tokens.
constexpr size_t kMaxHeadTokens = 12;
// How many braces a macro's arguments may leave open.
constexpr size_t kMaxOpenBraces = 32;

int bracket_step(const Token& token) {
  if (token.kind != TokenKind::symbol) return 0;
  if (token.is_any({"(", "[", "{"})) return 1;
  return token.is_any({")", "]", "}"}) ? -1 : 0;
}

bool opens_macro_arguments(const Syntax& syntax, size_t index) {
  return !syntax.python() && index > 0 && syntax[index].is("(") &&
         syntax[index - 1].kind == TokenKind::word && llvm::none_of(syntax[index - 1].text, llvm::isLower);
}

// How many of the innermost open brackets are braces in a macro's arguments.
size_t braces_in_macro_arguments(const Syntax& syntax, llvm::ArrayRef<size_t> open) {
  size_t braces = 0;
  for (const size_t index : llvm::reverse(open.take_back(kMaxOpenBraces))) {
    if (!syntax[index].is("{")) return opens_macro_arguments(syntax, index) ? braces : 0;
    ++braces;
  }
  return 0;
}

}  // namespace

Syntax::Syntax(llvm::StringRef text, Language language) : text_(text), language_(language) {
  lex();
  match_brackets();
  if (python()) {
    find_indented_blocks();
  } else {
    find_brace_blocks();
    find_conditional_blocks();
  }
}

// Keeps the line ends that mean something: those of C's directives and of Python's statements.
void Syntax::lex() {
  bool line_start = true;
  bool in_directive = false;
  int depth = 0;
  for (Token token = next_token(text_, base::bom_length(text_), language_); token.kind != TokenKind::end;
       token = next_token(text_, token.end(), language_)) {
    if (token.kind == TokenKind::comment) continue;
    if (token.kind == TokenKind::line_end) {
      if (python() && depth > 0) continue;
      if (python() ? !line_start : in_directive) nodes_.push_back({token});
      line_start = true;
      in_directive = false;
      continue;
    }
    if (line_start && token.is("#")) {
      token.kind = TokenKind::directive;
      in_directive = true;
    }
    depth = std::max(0, depth + bracket_step(token));
    line_start = false;
    nodes_.push_back({token});
  }
  if (in_directive) nodes_.push_back({{TokenKind::line_end, text_.size(), {}}});
}

void Syntax::match_brackets() {
  std::vector<size_t> open;
  const auto in_directive_itself = [&] { return nodes_[open.back()].token.kind == TokenKind::directive; };
  for (size_t i = 0; i < size(); ++i) {
    const Token& token = nodes_[i].token;
    const bool ends_directive = !python() && token.kind == TokenKind::line_end;
    while (ends_directive && !in_directive_itself()) open.pop_back();
    // In a macro's arguments only parentheses pair up: `TEXT(void f() {) + TEXT(})`.
    if (token.is(")")) open.resize(open.size() - braces_in_macro_arguments(*this, open));
    const bool is_text = token.is("}") && !open.empty() && opens_macro_arguments(*this, open.back());
    if (ends_directive || (bracket_step(token) < 0 && !open.empty() && !in_directive_itself() && !is_text)) {
      nodes_[i].partner = open.back();
      nodes_[open.back()].partner = i;
      open.pop_back();
    }
    nodes_[i].parent = open.empty() ? kNone : open.back();
    if (bracket_step(token) > 0 || token.kind == TokenKind::directive) open.push_back(i);
  }
}

// The braces of a namespace, class or `extern "C"` do not decide what runs.
bool Syntax::opens_block(size_t index) const {
  if (!(*this)[index].is("{")) return false;
  for (size_t back = 1; back <= std::min(index, kMaxHeadTokens); ++back) {
    const Token& token = (*this)[index - back];
    if (token.is_any({"namespace", "extern", "class", "struct"})) return false;
    if (token.is_any({")", ";", "{", "}", "="})) break;
  }
  return true;
}

void Syntax::find_brace_blocks() {
  for (size_t i = 0; i < size(); ++i) {
    const size_t outer = parent(i);
    if (outer == kNone)
      nodes_[i].block_end = size();
    else if (i > outer + 1)
      nodes_[i].block_end = block_end(outer + 1);
    else
      nodes_[i].block_end = opens_block(outer) ? inside(outer).end : block_end(outer);
  }
}

// Walks backwards, so that the end of each branch is known on entering it.
void Syntax::find_conditional_blocks() {
  struct Branch {
    size_t end;
    size_t endif;
  };
  std::vector<Branch> open;
  for (size_t i = size(); i-- > 0;) {
    const llvm::StringRef name = directive_name(i);
    if (name == "endif") open.push_back({i, i});
    if (open.empty()) continue;
    nodes_[i].block_end = std::min(nodes_[i].block_end, open.back().end);
    if (name.starts_with("el")) open.back().end = i;
    if (name.starts_with("if")) {
      nodes_[i].endif = open.back().endif;
      open.pop_back();
    }
  }
}

void Syntax::find_indented_blocks() {
  struct Statement {
    size_t index;
    size_t indent;
  };
  std::vector<Statement> later;  // of rising indent, the nearest last
  size_t end = size();
  for (size_t i = size(); i-- > 0;) {
    if (i > 0 && nodes_[i - 1].token.kind != TokenKind::line_end) continue;
    const llvm::StringRef before = text_.take_front(nodes_[i].token.offset);
    const size_t indent = before.size() - before.rtrim(" \t").size();
    while (!later.empty() && later.back().indent >= indent) later.pop_back();
    for (size_t k = i; k < end; ++k) nodes_[k].block_end = later.empty() ? size() : later.back().index;
    later.push_back({i, indent});
    end = i;
  }
}

size_t Syntax::next(size_t index) const {
  const size_t partner = node(index).partner;
  return (partner != kNone && partner > index ? partner : index) + 1;
}

size_t Syntax::previous(size_t index) const { return std::min(index - 1, node(index - 1).partner); }

TokenRange Syntax::inside(size_t bracket) const {
  return {bracket + 1, std::max(bracket + 1, next(bracket) - 1)};
}

llvm::SmallVector<TokenRange> Syntax::split(TokenRange range, llvm::StringRef separator) const {
  llvm::SmallVector<TokenRange> parts;
  size_t begin = range.begin;
  for (size_t i = begin; i < range.end; i = next(i)) {
    if (!(*this)[i].is(separator)) continue;
    parts.push_back({begin, i});
    begin = i + 1;
  }
  if (begin < range.end) parts.push_back({begin, range.end});
  return parts;
}

bool Syntax::ends_expression(size_t index) const {
  const Token& token = (*this)[index];
  return token.kind == TokenKind::end || token.kind == TokenKind::line_end ||
         token.is_any({",", ";", "=", "+=", "return"});
}

TokenRange Syntax::expression_at(size_t index) const {
  size_t end = index;
  while (!ends_expression(end) && bracket_step((*this)[end]) >= 0) end = next(end);
  return {index, end};
}

TokenRange Syntax::expression_around(size_t index) const {
  const auto in_expression = [&](size_t i) {
    return i != parent(index) && !ends_expression(i) && !(*this)[i].is_any({"{", "?", ":", "<<"});
  };
  size_t begin = index;
  while (begin > 0 && in_expression(previous(begin))) begin = previous(begin);
  return {begin, expression_at(index).end};
}

llvm::StringRef Syntax::directive_name(size_t index) const {
  const bool named =
      (*this)[index].kind == TokenKind::directive && (*this)[index + 1].kind == TokenKind::word;
  return named ? (*this)[index + 1].text : "";
}

}  // namespace kernfit::embedded
