#pragma once

#include <deque>

#include "embedded/syntax.h"
#include "rules/torch/extension.h"

namespace kernfit::rules::torch {

// What the project's Python does before it calls into an extension. It reads tokens only, and errs towards
// the caller having dealt with the matter. The files are read when first needed.
class PythonCallers {
 public:
  explicit PythonCallers(const Project& project) : project_(project) {}

  // Whether a file that uses the operator chooses a device.
  bool may_set_device(const Extension::Entry& entry);

  // Whether this argument may be strided: Python never calls the operator, so that users do, or it passes on
  // what its own caller gave it.
  bool may_pass_strided(const Extension::Entry& entry, unsigned position);

 private:
  struct Script {
    std::string text;
    std::optional<embedded::Syntax> syntax;
  };
  struct Use {
    const embedded::Syntax& syntax;
    size_t name;                                        // its token
    llvm::SmallVector<embedded::TokenRange> arguments;  // none, unless it is a call with plain arguments
  };

  std::vector<Use> uses_of(const Extension::Entry& entry);

  const Project& project_;
  std::optional<std::deque<Script>> scripts_;
};

}  // namespace kernfit::rules::torch
