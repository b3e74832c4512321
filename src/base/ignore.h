#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace kernfit::base {

// Patterns in the syntax of .gitignore. The last one that matches a path decides.
class IgnoreList {
 public:
  // Adds the patterns of a text, one a line, which hold below the absolute folder `base`.
  void add(llvm::StringRef lines, llvm::StringRef base);

  // Whether a pattern ignores this absolute path itself. A walk has dealt with the folders above it.
  bool ignores(llvm::StringRef path, bool is_directory) const;
  // Whether a pattern ignores this file or any folder above it.
  bool covers(llvm::StringRef file) const;

  size_t size() const { return patterns_.size(); }
  void truncate(size_t size) { patterns_.resize(size); }

 private:
  struct Pattern {
    std::string base;
    std::vector<std::string> parts;  // split at slashes
    std::string ending;              // the plain text after its last wildcard
    bool anchored = false;           // otherwise its one part matches a name at any depth
    bool negated = false;
    bool directories_only = false;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace kernfit::base
