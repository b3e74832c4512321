#include "flags/words.h"

namespace kernfit::flags {

void record_piece(const Traced& piece, char quote, bool is_assigned) {
  record_literal(piece.origin(), quote, is_assigned ? "" : quote ? std::string{quote, ' ', quote} : " ");
}

std::vector<Traced> split_words(const Traced& text) {
  std::vector<Traced> words;
  const llvm::StringRef chars = text.str();
  for (size_t i = chars.find_first_not_of(kSpaces); i < chars.size();
       i = chars.find_first_not_of(kSpaces, i)) {
    Traced word;
    size_t copied = i;
    char quote = 0;
    const auto copy = [&] {
      const Traced piece = text.substr(copied, i - copied);
      record_piece(piece, quote, word.str().contains('='));
      word += piece;
    };
    for (; i < chars.size() && (quote || !kSpaces.contains(chars[i])); ++i) {
      const llvm::StringRef next = chars.substr(i + 1, 1);
      const bool escapes = chars[i] == '\\' && quote != '\'' && !next.empty() &&
                           (!quote || llvm::StringRef("\"\\$`\n").contains(next));
      const bool toggles = quote ? chars[i] == quote : chars[i] == '"' || chars[i] == '\'';
      if (!escapes && !toggles) continue;
      copy();
      copied = i + (escapes && next == "\n" ? 2 : 1);
      if (escapes)
        ++i;
      else
        quote = quote ? '\0' : chars[i];
    }
    copy();
    if (!word.empty()) words.push_back(std::move(word));
  }
  return words;
}

std::vector<Traced> split_commas(const Traced& list, bool brackets) {
  std::vector<Traced> items;
  Traced item;
  size_t copied = 0;
  bool protected_comma = false;
  const llvm::StringRef text = list.str();
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !protected_comma)) {
      item += list.substr(copied, i - copied);
      if (!item.empty()) items.push_back(std::exchange(item, {}));
      copied = i + 1;
    } else if (text.substr(i).starts_with("\\,")) {
      item += list.substr(copied, i - copied);
      copied = ++i;
    } else if (text[i] == '"' || (brackets && (text[i] == '[' || text[i] == ']'))) {
      protected_comma = !protected_comma;
    }
  }
  return items;
}

}  // namespace kernfit::flags
