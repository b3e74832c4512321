#include "frontend/parser/nvcc_syntax.h"

#include <clang/Lex/Lexer.h>

#include <vector>

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;

bool may_have_launch(llvm::StringRef text) {
  for (size_t at = text.find("<<"); at != llvm::StringRef::npos; at = text.find("<<", at + 1))
    if (text.substr(at + 2).ltrim().starts_with("<")) return true;
  return false;
}

// Collects the offsets of consecutive angle brackets, however the lexer groups them.
void add_brackets(std::vector<size_t>& run, const clang::Token& token, size_t end) {
  for (size_t at = end - (token.isOneOf(tok::less, tok::greater) ? 1 : 2); at < end; ++at) run.push_back(at);
}

std::string with_launches_as_calls(llvm::StringRef text) {
  const clang::LangOptions language = raw_language();
  std::string result = text.str();
  clang::Lexer lexer({}, language, result.data(), result.data(), result.data() + result.size());

  std::vector<size_t> less, greater, opening;
  int depth = 0;  // of parentheses and braces since `opening`
  bool after_operator = false;
  for (clang::Token token; lexer.LexFromRawLexer(token), true;) {
    const size_t end = lexer.getBufferLocation() - result.data();
    if (token.isOneOf(tok::less, tok::lessless)) {
      if (!after_operator) add_brackets(less, token, end);
      continue;
    }
    if (token.isOneOf(tok::greater, tok::greatergreater)) {
      add_brackets(greater, token, end);
      continue;
    }
    if (less.size() == 3) opening = less, depth = 0;
    if (!opening.empty() && depth == 0 && greater.size() >= 3) {
      const size_t* closing = &greater[greater.size() - 3];
      for (size_t i = 0; i < 3; ++i) {
        result[opening[i]] = " $("[i];
        result[closing[i]] = ")  "[i];
      }
      opening.clear();
    }
    if (token.is(tok::eof)) return result;
    depth += token.isOneOf(tok::l_paren, tok::l_brace) - token.isOneOf(tok::r_paren, tok::r_brace);
    after_operator = token.is(tok::raw_identifier) && token.getRawIdentifier() == "operator";
    less.clear();
    greater.clear();
  }
}

}  // namespace

clang::LangOptions raw_language() {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = true;
  language.LineComment = language.RawStringLiterals = true;
  return language;
}

std::optional<std::string> without_nvcc_syntax(llvm::StringRef text) {
  std::optional<std::string> result;
  if (may_have_launch(text)) result = with_launches_as_calls(text);
  constexpr llvm::StringLiteral kPragma = "#pragma unroll";
  for (size_t at = text.find(kPragma); at != llvm::StringRef::npos; at = text.find(kPragma, at + 1)) {
    llvm::StringRef before = text.slice(text.rfind('\n', at) + 1, at).ltrim();
    if (!before.consume_front("#") || !before.ltrim().starts_with("define") || before.contains('"')) continue;
    if (!result) result = text.str();
    const size_t length = text.slice(at, text.find_first_of("\r\n/\\", at)).size();
    result->replace(at, length, length, ' ');
  }
  return result;
}

}  // namespace kernfit::frontend
