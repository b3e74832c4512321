#include "base/text.h"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace kernfit::base {
namespace {

bool steers_terminal(llvm::UTF32 code) {
  if (code == '\t' || code == '\n') return false;
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders;
}

}  // namespace

llvm::StringRef line_ending(llvm::StringRef text) {
  const size_t first = text.find('\n');
  return first != llvm::StringRef::npos && text.take_front(first).ends_with("\r") ? "\r\n" : "\n";
}

std::string printable(llvm::StringRef text) {
  std::string result;
  result.reserve(text.size());
  for (const llvm::UTF8* at = text.bytes_begin(); at != text.bytes_end();) {
    const llvm::UTF8* next = at;
    llvm::UTF32 code = 0;
    const bool valid = llvm::convertUTF8Sequence(&next, text.bytes_end(), &code, llvm::strictConversion) ==
                       llvm::conversionOK;
    if (valid && !steers_terminal(code))
      result.append(at, next);
    else
      result += "\uFFFD";
    at = valid ? next : at + 1;
  }
  return result;
}

std::vector<std::string> near_words(llvm::StringRef word, llvm::ArrayRef<std::string> candidates,
                                    size_t most) {
  const unsigned limit = std::max<size_t>(2, word.size() / 3);
  std::vector<std::pair<unsigned, const std::string*>> ranked;
  for (const std::string& candidate : candidates) {
    const unsigned distance = word.edit_distance_insensitive(candidate, /*AllowReplacements=*/true, limit);
    if (distance <= limit) ranked.emplace_back(distance, &candidate);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> result;
  for (const auto& [distance, candidate] : llvm::ArrayRef(ranked).take_front(most))
    result.push_back(*candidate);
  return result;
}

std::string join_words(llvm::ArrayRef<std::string> words, llvm::StringRef conjunction) {
  std::string result;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) result += i + 1 < words.size() ? ", " : " " + conjunction.str() + " ";
    result += words[i];
  }
  return result;
}

std::string counted(size_t count, llvm::StringRef noun) {
  return std::to_string(count) + " " + noun.str() + (count == 1 ? "" : "s");
}

LineIndex::LineIndex(llvm::StringRef text) : text_(text), starts_{bom_length(text)} {
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with("\n")))
      starts_.push_back(i + 1);
}

Position LineIndex::position(size_t offset) const {
  offset = std::max(offset, starts_.front());
  const auto after = std::ranges::upper_bound(starts_, offset);
  return {static_cast<unsigned>(after - starts_.begin()), static_cast<unsigned>(offset - after[-1] + 1)};
}

size_t LineIndex::offset(Position position) const {
  if (position.line == 0 || position.line > starts_.size()) return text_.size();
  return std::min(text_.size(), starts_[position.line - 1] + std::max(position.column, 1U) - 1);
}

llvm::StringRef LineIndex::line(unsigned number) const {
  return text_.substr(offset({number, 1})).take_until([](char c) { return c == '\n' || c == '\r'; });
}

}  // namespace kernfit::base
