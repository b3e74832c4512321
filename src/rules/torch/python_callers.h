#pragma once

#include <deque>
#include <map>

#include "embedded/syntax.h"
#include "rules/torch/extension.h"

namespace kernfit::rules::torch {

// What the project's Python does before it calls into an extension. It reads tokens only, and errs towards
// the caller having dealt with the matter. The files are read when first needed.
class PythonCallers {
 public:
  explicit PythonCallers(const Project& project) : project_(project) {}

  // Whether a file that uses the operator chooses a device, or only autograd calls it.
  bool may_set_device(const Extension::Entry& entry);

  // Whether this argument may be strided: Python never calls the operator, so that users do, or it passes on
  // what its own caller gave it.
  bool may_pass_strided(const Extension::Entry& entry, unsigned position);

 private:
  struct Script {
    std::string text;
    std::optional<embedded::Syntax> syntax;
    bool sets_device = false;
  };
  struct Use {
    const embedded::Syntax& syntax;
    size_t name;  // its token
    bool file_sets_device;
    llvm::SmallVector<embedded::TokenRange> arguments;  // none, unless it is a call with plain arguments
  };

  std::deque<Script>& scripts();
  const std::vector<Use>& uses_of(const Extension::Entry& entry);

  const Project& project_;
  std::optional<std::deque<Script>> scripts_;
  std::map<const Binding*, std::vector<Use>> uses_;
  // Where no call of an operator is seen, a project that minds these matters anywhere may do so for it too.
  bool any_sets_device_ = false;
  bool any_minds_strides_ = false;
};

}  // namespace kernfit::rules::torch
