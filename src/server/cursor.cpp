#include "server/cursor.h"

#include "base/text.h"

namespace kernfit::server {
namespace {

using base::Span;
using llvm::StringRef;

// How far before the cursor a statement may begin.
constexpr size_t kLongestStatement = 16 << 10;

// Reads `asm volatile("..." "..." : operands)` from the end of its keyword.
std::optional<InlinePtx> read_asm(StringRef text, Span keyword) {
  StringRef rest = text.substr(keyword.end(), kLongestStatement).drop_while([](char c) {
    return base::is_word_byte(c) || llvm::isSpace(c);
  });
  if (!rest.starts_with("(")) return std::nullopt;
  std::string code;
  bool in_string = false;
  bool in_operands = false;
  for (int depth = 0; !rest.empty(); rest = rest.substr(1)) {
    const char c = rest.front();
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') rest = rest.substr(1);
      if (!in_operands) code += c == '\\' ? '\n' : c;
    } else {
      in_operands |= c == ':';
      depth += (c == '(') - (c == ')');
      if (depth == 0) return InlinePtx{Span::between(keyword.offset, rest.data() - text.data() + 1), code};
    }
  }
  return std::nullopt;
}

}  // namespace

Span name_at(StringRef text, size_t offset) {
  size_t begin = std::min(offset, text.size());
  const size_t end = begin + text.substr(begin).take_while(base::is_word_byte).size();
  if (end == begin) return {begin, 0};
  for (;;) {
    while (begin > 0 && base::is_word_byte(text[begin - 1])) --begin;
    if (begin < 3 || text.substr(begin - 2, 2) != "::" || !base::is_word_byte(text[begin - 3]))
      return Span::between(begin, end);
    begin -= 2;
  }
}

std::optional<Span> launch_at(StringRef text, size_t offset) {
  const size_t before = text.find_last_of(";{}", offset) + 1;
  const StringRef statement = text.slice(before, text.find_first_of(";{}", offset));
  const size_t open = statement.find("<<<");
  const size_t close = statement.find(">>>", open);
  if (close == StringRef::npos) return std::nullopt;
  // Back over template arguments, to the name.
  StringRef callee = statement.take_front(open).rtrim();
  for (int depth = 0; !callee.empty() && (depth > 0 || callee.back() == '>');
       callee = callee.drop_back().rtrim())
    depth += (callee.back() == '>') - (callee.back() == '<');
  if (callee.empty()) return std::nullopt;
  const Span launch = Span::between(name_at(text, before + callee.size() - 1).offset, before + close + 3);
  return launch.contains(offset) ? std::optional(launch) : std::nullopt;
}

std::optional<InlinePtx> inline_ptx_at(StringRef text, size_t offset) {
  const size_t first = offset - std::min(offset, kLongestStatement);
  for (size_t end = name_at(text, offset).end() + 1;
       (end = text.slice(first, end).rfind("asm")) != StringRef::npos;) {
    end += first;
    const Span keyword = name_at(text, end);
    if (text.substr(keyword.offset, keyword.length).trim('_') != "asm") continue;
    const std::optional<InlinePtx> ptx = read_asm(text, keyword);
    return ptx && ptx->statement.contains(offset) ? ptx : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace kernfit::server
