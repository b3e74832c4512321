#include "embedded/lexer.h"

#include <llvm/Support/Path.h>

#include <algorithm>
#include <cstring>

namespace kernfit::embedded {
namespace {

using llvm::StringRef;

constexpr size_t kMaxRawDelimiter = 16;

// Up to the first line ending that no backslash continues.
size_t logical_line_length(StringRef text) {
  size_t i = 0;
  while (i < text.size() && line_end_length(text.substr(i)) == 0)
    i += std::max<size_t>(1, continuation_length(text.substr(i)));
  return i;
}

size_t length_through(StringRef text, StringRef closing, size_t from) {
  const size_t found = text.find(closing, from);
  return found == StringRef::npos ? text.size() : found + closing.size();
}

// `text` begins with `quotes`.
size_t quoted_length(StringRef text, StringRef quotes) {
  size_t i = quotes.size();
  while (i < text.size()) {
    const StringRef rest = text.substr(i);
    if (rest.starts_with(quotes)) return i + quotes.size();
    if (quotes.size() == 1 && line_end_length(rest) > 0) return i;
    i += rest[0] == '\\' ? std::max<size_t>(2, continuation_length(rest)) : 1;
  }
  return text.size();
}

size_t raw_length(StringRef text) {
  const size_t open = text.take_front(kMaxRawDelimiter + 2).find('(');
  if (open == StringRef::npos) return quoted_length(text, "\"");
  return length_through(text, ")" + text.slice(1, open).str() + "\"", open + 1);
}

bool is_string_prefix(StringRef word, Language language) {
  if (language == Language::python)
    return word.size() <= 2 && word.find_first_not_of("rbfuRBFU") == word.npos;
  word.consume_back("R");
  return word.empty() || word == "L" || word == "u" || word == "U" || word == "u8";
}

size_t literal_length(StringRef prefix, StringRef text, Language language) {
  if (language == Language::python && (text.starts_with("'''") || text.starts_with(R"(""")")))
    return quoted_length(text, text.take_front(3));
  if (language == Language::c && prefix.ends_with("R") && text[0] == '"') return raw_length(text);
  return quoted_length(text, text.take_front(1));
}

size_t number_length(StringRef text, Language language) {
  size_t i = 1;
  for (; i < text.size(); ++i) {
    const bool sign = (text[i] == '+' || text[i] == '-') && StringRef("eEpP").contains(text[i - 1]);
    const bool separator =
        language == Language::c && text[i] == '\'' && i + 1 < text.size() && llvm::isHexDigit(text[i + 1]);
    if (!is_word_byte(text[i]) && text[i] != '.' && !sign && !separator) break;
  }
  return i;
}

size_t symbol_length(StringRef text, Language language) {
  const bool python = language == Language::python;
  if (text.starts_with("...")) return 3;
  if (text.size() < 2) return 1;
  if (text[1] == '=')
    return StringRef("=!<>+-*/%&|^").contains(text[0]) || (python && text[0] == ':') ? 2 : 1;
  if (text[1] == text[0]) return StringRef(python ? "*/<>" : ":<+-&|#").contains(text[0]) ? 2 : 1;
  return text.starts_with("->") ? 2 : 1;
}

size_t comment_length(StringRef text, Language language) {
  if (language == Language::python)
    return text[0] == '#' ? std::min(text.size(), text.find_first_of("\r\n")) : 0;
  if (text.starts_with("//")) return logical_line_length(text);
  return text.starts_with("/*") ? length_through(text, "*/", 2) : 0;
}

std::pair<TokenKind, size_t> classify(StringRef text, Language language) {
  if (const size_t length = line_end_length(text)) return {TokenKind::line_end, length};
  if (const size_t length = comment_length(text, language)) return {TokenKind::comment, length};
  if (llvm::isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && llvm::isDigit(text[1])))
    return {TokenKind::number, number_length(text, language)};
  const StringRef word = text.take_while(
      [&](char c) { return is_word_byte(c) || (language == Language::python && !llvm::isASCII(c)); });
  const StringRef rest = text.substr(word.size());
  if ((rest.starts_with("\"") || rest.starts_with("'")) && is_string_prefix(word, language)) {
    const bool character = language == Language::c && rest[0] == '\'';
    return {character ? TokenKind::character : TokenKind::string,
            word.size() + literal_length(word, rest, language)};
  }
  if (!word.empty()) return {TokenKind::word, word.size()};
  return {TokenKind::symbol, symbol_length(text, language)};
}

}  // namespace

std::optional<Language> host_language(StringRef path) {
  const std::string extension = llvm::sys::path::extension(path).lower();
  if (extension == ".py") return Language::python;
  if (llvm::is_contained({".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp",
                          ".m", ".mm", ".cu"},
                         extension))
    return Language::c;
  return std::nullopt;
}

size_t find_fast(StringRef text, StringRef needle, size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found == nullptr ? StringRef::npos : static_cast<const char*>(found) - text.data();
}

size_t line_end_length(StringRef text) {
  if (text.empty() || (text[0] != '\n' && text[0] != '\r')) return 0;
  return text.starts_with("\r\n") ? 2 : 1;
}

size_t continuation_length(StringRef text) {
  if (!text.starts_with("\\")) return 0;
  // GCC and Clang forgive blanks after the backslash.
  const StringRef rest = text.drop_front().ltrim(" \t");
  const size_t ending = line_end_length(rest);
  return ending == 0 ? 0 : text.size() - rest.size() + ending;
}

Token next_token(StringRef text, size_t offset, Language language) {
  while (offset < text.size()) {
    const char c = text[offset];
    const size_t blank =
        c == ' ' || c == '\t' || c == '\f' || c == '\v' ? 1 : continuation_length(text.substr(offset));
    if (blank == 0) {
      const auto [kind, length] = classify(text.substr(offset), language);
      return {kind, offset, text.substr(offset, length)};
    }
    offset += blank;
  }
  return {TokenKind::end, text.size(), {}};
}

std::vector<Token> code_tokens(StringRef text) {
  std::vector<Token> tokens;
  for (Token token = next_token(text, 0); token.kind != TokenKind::end; token = next_token(text, token.end()))
    if (token.kind != TokenKind::comment && token.kind != TokenKind::line_end) tokens.push_back(token);
  return tokens;
}

}  // namespace kernfit::embedded
