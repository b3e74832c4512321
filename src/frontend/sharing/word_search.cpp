#include "frontend/sharing/word_search.h"

#include <llvm/ADT/StringExtras.h>

#include <cstring>

#include "base/text.h"
#include "frontend/parser/file_system.h"

namespace kernfit::frontend {
namespace {

using llvm::StringRef;

uint64_t length_bit(StringRef name) { return uint64_t{1} << (name.size() % 64); }

// How much of a directive's text treats its words as macros. The rest of a definition is code.
size_t length_of_macro_names(StringRef directive) {
  StringRef rest = directive.ltrim();
  if (!rest.consume_front("define")) return directive.size();
  return directive.size() - rest.ltrim().drop_while(base::is_word_byte).size();
}

}  // namespace

void WordSearch::add(StringRef name) {
  lengths_[static_cast<unsigned char>(name.front())] |= length_bit(name);
  has_names_ = true;
  has_lower_case_ |= llvm::any_of(name, llvm::isLower);
}

// Standard libraries have no names in capitals but their own macros.
bool WordSearch::may_find_in(StringRef path) const {
  if (!has_names_ || path.starts_with(kBuiltinRoot)) return false;
  return has_lower_case_ || !(path.contains("/c++/") || path.contains("/cuda/std/") ||
                              path.contains("/cuda/__") || path.contains("/bits/"));
}

void WordSearch::search(StringRef text, llvm::function_ref<void(StringRef, bool)> visit) const {
  size_t directive_end = 0;
  const char* const bytes = text.data();
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const char c = bytes[at++];
    if (c == ' ') continue;
    if (c == '/' && bytes[at] == '/') {
      at = text.find('\n', at);
    } else if (c == '/' && bytes[at] == '*') {
      at = text.find("*/", at + 1);
    } else if (c == '"') {
      at += std::strcspn(bytes + at, "\"\n") + 1;
    } else if (c == '#') {
      const StringRef directive = text.substr(at).ltrim(" \t");
      if (directive.starts_with("include"))
        at += std::strcspn(bytes + at, "\n");
      else if (base::starts_with_any(directive, {"if", "elif", "define", "undef"}))
        directive_end = at + length_of_macro_names(StringRef(bytes + at, std::strcspn(bytes + at, "(\n")));
    }
    if (!base::is_word_byte(c)) continue;
    while (base::is_word_byte(bytes[at])) ++at;
    const StringRef word(bytes + begin, at - begin);
    if ((lengths_[static_cast<unsigned char>(c)] & length_bit(word)) != 0)
      visit(word, begin < directive_end || text.take_front(begin).ends_with("defined("));
  }
}

}  // namespace kernfit::frontend
