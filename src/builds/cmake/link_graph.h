#pragma once

#include <llvm/ADT/DenseMap.h>

#include "builds/cmake/model.h"

namespace kernfit::builds::cmake {

// Tells which libraries pass usage requirements on to a target. A library that passes on nothing of its own,
// or the same as one before it, is left out, so a long chain of libraries costs no more than its flags do.
class LinkGraph {
 public:
  struct Library {
    const Target* target;
    FileSpan doubt;  // the undecided condition that its being linked depends on
  };

  explicit LinkGraph(const Model& model);

  std::vector<Library> libraries_of(const Target& target) const;

  // A library, and those that it links publicly.
  struct Node {
    const Target* target = nullptr;
    std::vector<Node*> links;
    std::vector<FileSpan> doubts;                           // of each link
    size_t usage = 0;                                       // equal for equal requirements, and 0 for none
    std::vector<std::pair<const Node*, FileSpan>> closure;  // itself and all below it, one for each usage
  };

 private:
  std::vector<std::pair<Node*, FileSpan>> linked(const Target& target, llvm::StringRef property) const;

  const Model& model_;
  std::deque<Node> nodes_;
  llvm::DenseMap<const Target*, Node*> by_target_;
};

}  // namespace kernfit::builds::cmake
