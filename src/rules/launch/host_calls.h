#pragma once

// What each host function does that bears on noticing a failed launch.

#include <llvm/ADT/MapVector.h>

#include <vector>

#include "analysis/control_flow.h"

namespace kernfit::rules {

// Places are elements of the function's control-flow graph. Null stands for "when the function returns, or
// later".
struct HostCalls {
  struct Launch {
    const clang::Stmt* place;
    const clang::CallExpr* call;
  };
  struct Call {
    const clang::Stmt* place;
    const clang::FunctionDecl* callee;  // a definition in the project; naming a function counts as calling it
  };

  std::vector<Launch> launches;
  std::vector<Call> calls;
  // Where it reads CUDA's error state, or may as far as this file shows.
  analysis::Statements checks;
  // The last check in its text that this parse has no tree for, as under `#ifdef DEBUG`.
  clang::SourceLocation hidden_check;
};

llvm::MapVector<const clang::FunctionDecl*, HostCalls> host_calls_of(const analysis::UnitIndex& unit);

}  // namespace kernfit::rules
