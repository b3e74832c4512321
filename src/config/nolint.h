#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "report/finding.h"

namespace kernfit::config {

// The word itself, split so that clang-tidy does not take it for one of its own comments.
inline constexpr llvm::StringLiteral kMark =
    "NO"
    "LINT";

// The comments of one file that silence findings, in clang-tidy's notation. They are found by their text,
// after any of "//", "/*", "#" and "<!--", so they work in build files, in Python and in a kernel inside a
// string.
class Silences {
 public:
  // A comment that names a rule, or a group as in "opencl-*". One that names none may be another tool's.
  enum class Naming { any, by_name };

  // A comment that gives one rule's exact name.
  struct Mention {
    report::Rule rule;
    report::Location where;  // of the name, without the file
    unsigned first_line;     // of those that it covers
    unsigned last_line;
  };

  explicit Silences(llvm::StringRef text);

  bool covers(report::Rule rule, unsigned line, unsigned column = 1, Naming naming = Naming::any) const;
  const std::vector<Mention>& mentions() const { return mentions_; }

 private:
  struct Lines {
    unsigned last_line;
    unsigned first_column = 0;
  };

  // What the comments of one naming silence of one rule.
  struct Cover {
    std::map<unsigned, Lines> lines;  // by the first; they do not overlap
    std::vector<Mention> open_blocks;
  };

  void read_line(llvm::StringRef line, unsigned number);
  void end_block(Cover& cover, unsigned line);

  std::map<std::pair<report::Rule, Naming>, Cover> covers_;
  std::vector<Mention> mentions_;
};

// Removes the findings that a comment silences, and returns how many. An error, and a gap in the analysis,
// need a comment that names their rule.
size_t remove_silenced(std::vector<report::Finding>& findings, const base::FileStore& store);

// A finding for each comment in these files that names a rule and silences none of `findings`.
std::vector<report::Finding> unused_silences(llvm::ArrayRef<std::string> files,
                                             llvm::ArrayRef<report::Finding> findings,
                                             const base::FileStore& store);

}  // namespace kernfit::config
