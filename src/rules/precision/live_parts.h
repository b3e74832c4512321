// Dead code within one function, whoever calls it. For what is dead by its callers, see live_code.h.
#pragma once

#include <optional>

#include "rules/precision/computations.h"

namespace kernfit::rules {

using Parts = llvm::SmallVector<const clang::Stmt*>;

// The parts of a statement that can run, if constants or jumps rule out any others. A part may be null.
std::optional<Parts> live_parts(const clang::Stmt& statement, const Body& constants);

}  // namespace kernfit::rules
