#pragma once

// What each host function does that bears on noticing a failed launch.

#include <llvm/ADT/MapVector.h>

#include <vector>

#include "frontend/parser/parsed.h"

namespace clang {
class CallExpr;
}

namespace kernfit::rules {

// Steps are numbered from 1, in the order in which one pass through the function takes them.
struct Step {
  unsigned number = 0;
  unsigned first_after = 0;  // the lowest number that can run after it: in a loop, that of the loop's start
};

struct HostCalls {
  struct Launch {
    Step step;
    const clang::CallExpr* call;
  };
  struct Call {
    Step step;
    const clang::FunctionDecl* callee;  // a definition in the project; naming a function counts as calling it
  };

  std::vector<Launch> launches;
  std::vector<Call> calls;
  // The last step that reads CUDA's error state, or may as far as this file shows; 0 if there is none.
  unsigned last_check = 0;
};

llvm::MapVector<const clang::FunctionDecl*, HostCalls> host_calls_of(const frontend::Parsed& parsed);

}  // namespace kernfit::rules
