#include "frontend/parser/skipping.h"

#include <llvm/ADT/StringExtras.h>

namespace kernfit::frontend {
namespace {

using llvm::StringRef;

constexpr size_t kLongTable = 4096;

// The offset of the last character of the literal that opens at `at`.
size_t end_of_literal(StringRef text, size_t at) {
  // After a letter or digit, a quote may separate digits or open a raw string.
  if (at > 0 && llvm::isAlnum(text[at - 1])) return StringRef::npos;
  for (size_t end = at + 1; end < text.size() && text[end] != '\n'; end += text[end] == '\\' ? 2 : 1)
    if (text[end] == text[at]) return end;
  return StringRef::npos;
}

// The offset of the last character of the comment that opens at `at`, or `at` if none does.
size_t end_of_comment(StringRef text, size_t at) {
  if (text.substr(at).starts_with("/*")) {
    const size_t closing = text.find("*/", at + 2);
    return closing == StringRef::npos ? closing : closing + 1;
  }
  if (!text.substr(at).starts_with("//")) return at;
  const size_t end = text.find('\n', at);
  return text.take_front(end).rtrim().ends_with("\\") ? StringRef::npos : end;
}

}  // namespace

std::optional<size_t> end_of_block(StringRef text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '#') break;
    if (c == '{') ++depth;
    if (c == '}' && depth-- == 0) return at;
    if (c == '"' || c == '\'') at = end_of_literal(text, at);
    if (c == '/') at = end_of_comment(text, at);
    if (at == StringRef::npos) break;
  }
  return std::nullopt;
}

std::optional<std::string> without_number_tables(StringRef text) {
  constexpr llvm::StringLiteral kOpening = "] = {";
  std::optional<std::string> result;
  for (size_t at = text.find(kOpening); at != StringRef::npos; at = text.find(kOpening, at + 1)) {
    const size_t begin = at + kOpening.size();
    const StringRef table = text.slice(begin, text.find_first_not_of("0123456789uUlL.,+-{} \t\r\n", begin));
    if (table.size() < kLongTable || end_of_block(table) != table.size() - 1) continue;
    if (text.slice(text.rfind('\n', at) + 1, at + 1).contains("[]")) continue;
    if (!result) result = text.str();
    for (size_t offset = begin; offset + 1 < begin + table.size(); ++offset)
      if (text[offset] != '\n') (*result)[offset] = ' ';
  }
  return result;
}

}  // namespace kernfit::frontend
