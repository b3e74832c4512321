#include "frontend/parser/skipping.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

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
  return text.slice(at, end).rtrim().ends_with("\\") ? StringRef::npos : end;
}

// The offset of the line break that ends the directive at `at`.
size_t end_of_directive(StringRef text, size_t at) {
  for (; (at = text.find_first_of("\n/", at)) != StringRef::npos; ++at) {
    if (text[at] == '\n' && !text.take_front(at).rtrim("\r").ends_with("\\")) break;
    if (text.substr(at).starts_with("/*")) at = end_of_comment(text, at);
    if (at == StringRef::npos) break;
  }
  return at;
}

// Follows the conditional directives in a group. Each branch must close the brackets that it opens.
class Conditions {
 public:
  // False for a directive that cannot be put off: one that defines, includes, or belongs to an outer
  // condition.
  bool add(StringRef directive, size_t depth) {
    if (directive.starts_with("if")) return depths_.push_back(depth), true;
    if (directive.starts_with("pragma")) return !directive.contains("_macro");
    if (!directive.starts_with("el") && !directive.starts_with("endif"))
      return directive.starts_with("error") || directive.starts_with("warning");
    if (depths_.empty() || depths_.back() != depth) return false;
    if (directive.starts_with("endif")) depths_.pop_back();
    return true;
  }
  bool closed() const { return depths_.empty(); }

 private:
  llvm::SmallVector<size_t> depths_;
};

constexpr auto kMatters = [] {
  std::array<bool, 256> table{};
  for (const unsigned char c : std::string_view("#(){}\"'/")) table[c] = true;
  return table;
}();

}  // namespace

std::optional<size_t> end_of_group(StringRef text, char opening) {
  const char closing = opening == '(' ? ')' : '}';
  Conditions conditions;
  size_t depth = 0;
  const char* const bytes = text.data();
  for (size_t at = 0, size = text.size(); at < size; ++at) {
    const char c = bytes[at];
    if (!kMatters[static_cast<unsigned char>(c)]) continue;
    if (c == opening) ++depth;
    if (c == closing && depth-- == 0) return conditions.closed() ? std::optional(at) : std::nullopt;
    if (c == '"' || c == '\'') at = end_of_literal(text, at);
    if (c == '/') at = end_of_comment(text, at);
    if (c == '#') {
      const size_t end = end_of_directive(text, at);
      if (!conditions.add(text.slice(at + 1, end).ltrim(), depth)) break;
      at = end;
    }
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
    if (table.size() < kLongTable || end_of_group(table, '{') != table.size() - 1) continue;
    if (text.slice(text.rfind('\n', at) + 1, at + 1).contains("[]")) continue;
    if (!result) result = text.str();
    for (size_t offset = begin; offset + 1 < begin + table.size(); ++offset)
      if (text[offset] != '\n') (*result)[offset] = ' ';
  }
  return result;
}

}  // namespace kernfit::frontend
