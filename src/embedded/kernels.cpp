#include "embedded/kernels.h"

namespace kernfit::embedded {
namespace {

using llvm::StringRef;

bool is_c_word(StringRef word) {
  return base::looks_like_macro(word) || word.contains('_') || llvm::any_of(word, llvm::isDigit) ||
         llvm::is_contained({"typedef", "struct", "union", "enum", "static", "inline", "const", "constant",
                             "extern", "unsigned", "void", "int", "uint", "long", "float", "double", "half"},
                            word);
}

}  // namespace

Token next_code(StringRef text, const Token& token) {
  for (size_t offset = token.end();;) {
    const Token next = next_token(text, offset);
    const bool escaped = text.substr(next.offset).starts_with("\\n");
    if (next.kind != TokenKind::comment && next.kind != TokenKind::line_end && !escaped) return next;
    offset = next.end() + static_cast<size_t>(escaped);
  }
}

bool any_mention(StringRef text, StringRef word, bool (*test)(StringRef, StringRef)) {
  for (size_t at = text.find(word); at != StringRef::npos; at = text.find(word, at + 1)) {
    const StringRef before = text.take_front(at);
    const StringRef after = text.substr(at + word.size());
    const bool starts = before.empty() || !is_word_byte(before.back()) || before.ends_with("-D");
    if (starts && (after.empty() || !is_word_byte(after[0])) && test(before, after)) return true;
  }
  return false;
}

bool is_prose(StringRef text) {
  int plain_words = 0;
  for (Token token = next_code(text, {}); token.kind != TokenKind::end; token = next_code(text, token)) {
    if (token.is_any({":", "`"}) || (token.is(".") && plain_words > 0)) return true;
    if (token.is_any({"#", "(", "{", ";", "=", "__kernel", "__global__"})) break;
    plain_words = token.kind == TokenKind::word && !is_c_word(token.text) ? plain_words + 1 : 0;
    if (plain_words == 3) return true;
  }
  return false;
}

bool mentions(StringRef text, StringRef word) {
  return any_mention(text, word, [](StringRef, StringRef) { return true; });
}

StringRef statement_around(StringRef text, size_t offset) {
  return text.slice(text.find_last_of(";{}", offset) + 1, text.find_first_of(";{}", offset));
}

}  // namespace kernfit::embedded
