#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

#include "explain/scan/pattern.h"

namespace kernfit::explain {

// How far around a position the functions here look, in bytes: the longest command line that is read whole.
inline constexpr size_t kReach = 64 << 10;

// A message as it is shown to the user: clean, and on one line even if the log wrapped it.
struct Quote {
  unsigned line = 0;  // of the log, where the message starts
  std::string text;
  size_t begin = 0;  // of the part that matched
  size_t length = 0;

  llvm::StringRef matched() const { return llvm::StringRef(text).substr(begin, length); }
};

// A line that matched a pattern.
struct MatchedLine {
  Quote quote;
  Captures captures;

  // What a named group captured; empty if nothing.
  llvm::StringRef operator[](llvm::StringRef group) const {
    const auto found = captures.find(group);
    return found == captures.end() ? llvm::StringRef() : found->second;
  }
};

// A logical line: its heading, if the line before ends in ":", and the lines that a console or CMake wrapped
// it into.
struct Sentence {
  // How it or its heading is marked. Something can fail, as a probe does, without being an error.
  enum class Mark { none, warning, failure, error };

  Quote quote;  // `begin` is where the line starts, after its heading
  Mark mark = Mark::none;
  bool ends_log = false;
  bool precedes_failure = false;
};

// The few cleaned lines around a position in a raw log.
class Excerpt {
 public:
  Excerpt(llvm::StringRef log, size_t position, unsigned line);

  // The match that spans the position, with the lines as they stand or else with wrapped ones rejoined.
  std::optional<MatchedLine> match(const Pattern& pattern) const;

  Sentence sentence() const;

 private:
  struct Line {
    std::string text;
    llvm::StringRef raw;
  };

  std::optional<MatchedLine> match(const Pattern& pattern, bool rejoin) const;
  bool is_reflowed(size_t line) const;

  llvm::StringRef near_;
  bool ends_log_ = false;
  std::vector<Line> lines_;
  unsigned first_line_ = 0;
  size_t centre_ = 0;  // the line that holds the position
  size_t column_ = 0;  // the position within that line
};

// The raw line that holds a position, without its ending, cut at `reach` bytes to either side.
llvm::StringRef line_around(llvm::StringRef log, size_t position, size_t reach = kReach);

// The same with the lines that continue it, after a backslash or because a console wrapped it.
llvm::StringRef long_line_around(llvm::StringRef log, size_t position);

// What long_line_around gave, as one clean line.
std::string rejoin_long_line(llvm::StringRef raw);

}  // namespace kernfit::explain
