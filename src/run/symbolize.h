#pragma once

#include "report/finding.h"
#include "run/observations.h"

namespace kernfit::run {

// A failure, with names for its addresses.
struct LocatedCall {
  FailedCall call;         // its kernel is filled in where the symbol tables have it
  std::string caller;      // the function that made the call; empty if it has no symbol
  std::string module;      // that holds the caller
  report::Location where;  // the caller's line, where the module has debugging information
};

// Reads symbol tables and DWARF. Failures of one kernel at one place exec_in_child one, whatever the process,
// the thread or the callers further up.
std::vector<LocatedCall> locate(llvm::ArrayRef<FailedCall> calls);

}  // namespace kernfit::run
