#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace kernfit::base {

inline constexpr llvm::StringLiteral kUtf8Bom = "\xEF\xBB\xBF";

// Where the text proper starts: past its byte order mark, if it has one.
inline size_t bom_length(llvm::StringRef text) { return text.starts_with(kUtf8Bom) ? kUtf8Bom.size() : 0; }

// The ending of the first line, for the lines that an edit adds: "\r\n", or else "\n".
llvm::StringRef line_ending(llvm::StringRef text);

inline bool starts_with_any(llvm::StringRef text, llvm::ArrayRef<llvm::StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return text.starts_with(prefix); });
}

// Whether the byte can be part of a name in C, a shell or CMake.
inline bool is_word_byte(char c) { return llvm::isAlnum(c) || c == '_'; }

// Whether a name is written as macros usually are: BLOCK_SIZE, N, T2.
inline bool looks_like_macro(llvm::StringRef name) {
  return llvm::any_of(name, llvm::isUpper) && llvm::none_of(name, llvm::isLower);
}

// Valid UTF-8 that cannot steer a terminal: control characters other than tab and newline, marks that
// reorder text, and stray bytes each become U+FFFD.
std::string printable(llvm::StringRef text);

// Up to `most` of the candidates that `word` could be a slip for, the nearest first. Ignores letter case.
std::vector<std::string> near_words(llvm::StringRef word, llvm::ArrayRef<std::string> candidates,
                                    size_t most = 3);

// "a", "a and b", "a, b and c".
std::string join_words(llvm::ArrayRef<std::string> words, llvm::StringRef conjunction = "and");

// "1 file", "2 files".
std::string counted(size_t count, llvm::StringRef noun);

// Lines and columns count from 1. Columns count bytes, and a byte order mark takes none.
struct Position {
  unsigned line = 0;
  unsigned column = 0;
};

// Finds lines in a text, which must outlive it. LF, CRLF and a lone CR each end a line.
class LineIndex {
 public:
  explicit LineIndex(llvm::StringRef text);

  Position position(size_t offset) const;
  size_t offset(Position position) const;
  // A line without its ending; empty past the last one.
  llvm::StringRef line(unsigned number) const;

 private:
  llvm::StringRef text_;
  std::vector<size_t> starts_;
};

}  // namespace kernfit::base
