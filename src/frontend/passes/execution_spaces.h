#pragma once

#include "flags/unit.h"
#include "frontend/passes/pass.h"

namespace kernfit::frontend {

// Adds to `parsed.problems` the errors that nvcc gives about host and device code, and that Clang does not
// see since it reads both as plain C++. It adds only those that are certain.
void check_execution_spaces(Parsed& parsed, const PassFacts& facts, const flags::CompileFlags& flags);

bool is_execution_space_error(const Problem& problem);

}  // namespace kernfit::frontend
