#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>
#include <string>
#include <vector>

namespace kernfit::explain {

// The letters without which a pattern cannot match: "too (?:old|low)" needs "too", and "old" or "low".
// Compiling a statement's pattern takes about a millisecond, and this test a few microseconds.
struct Prefilter {
  // One of the ways to match.
  struct Branch {
    std::vector<std::string> words;
    std::vector<std::shared_ptr<const Prefilter>> parts;
  };
  std::vector<Branch> branches;

  bool passes(llvm::StringRef lower_case_text) const;
};

std::shared_ptr<const Prefilter> prefilter_for(llvm::StringRef pattern);

}  // namespace kernfit::explain
