#pragma once

#include <llvm/ADT/StringRef.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "explain/scan/prefilter.h"

namespace re2 {
class RE2;
}

namespace kernfit::explain {

// What a pattern's named groups caught.
using Captures = std::map<std::string, std::string, std::less<>>;

struct Match {
  size_t begin = 0;
  size_t end = 0;
  Captures captures;
};

// A regular expression in the notation that data/log_messages.tsv describes. It is compiled when a text
// first has its words, so a log pays only for the patterns that it comes near.
class Pattern {
 public:
  explicit Pattern(std::string source) : source_(std::move(source)) {}

  // The longest plain text that every match contains.
  std::string anchor() const;

  // The first match that begins at or after `from`.
  std::optional<Match> find(llvm::StringRef text, size_t from = 0) const;

  bool occurs_in(llvm::StringRef text) const;

  // Why the expression does not compile; empty if it does.
  std::string error() const;

 private:
  const re2::RE2& compiled() const;
  bool may_occur_in(llvm::StringRef text) const;

  std::string source_;
  mutable std::shared_ptr<const re2::RE2> compiled_;
  mutable std::shared_ptr<const Prefilter> prefilter_;
};

// A class of data/log_words.tsv.
const Pattern& words(llvm::StringRef name);

}  // namespace kernfit::explain
