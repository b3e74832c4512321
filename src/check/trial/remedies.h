#pragma once

#include "check/trial/attempt.h"

namespace kernfit::check::trial {

// The fix for a node that failed. One that changes a command is offered only if the command does better with
// it.
std::optional<report::Fix> find_remedy(const Graph& graph, size_t node, llvm::ArrayRef<Error> errors,
                                       const Attempt& attempt, const Surroundings& surroundings);

}  // namespace kernfit::check::trial
