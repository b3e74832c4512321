#pragma once

#include <llvm/ADT/StringRef.h>

#include <map>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "report/finding.h"

namespace kernfit::config {

// The comments of one file that silence findings, in clang-tidy's notation. They are found by their text,
// after any of "//", "/*", "#" and "<!--", so they work in build files, in Python and in a kernel inside a
// string.
class Silences {
 public:
  explicit Silences(llvm::StringRef text);

  bool covers(report::Rule rule, unsigned line, unsigned column = 1) const;

 private:
  struct Lines {
    unsigned last_line;
    unsigned first_column = 0;
  };

  struct Block {
    unsigned first_line = 0;
    unsigned depth = 0;
  };

  void read_line(llvm::StringRef line, unsigned number);
  void begin_block(report::Rule rule, unsigned line);
  void end_block(report::Rule rule, unsigned line);

  // For each rule, the spans by their first line. They do not overlap.
  std::map<report::Rule, std::map<unsigned, Lines>> spans_;
  std::map<report::Rule, Block> open_;
};

// Removes the findings that a comment silences, and returns how many.
size_t remove_silenced(std::vector<report::Finding>& findings, const base::FileStore& store);

}  // namespace kernfit::config
