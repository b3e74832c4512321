// The errors that nvcc gives about host and device code, and that Clang does not see since it reads both as
// plain C++. Only those that are certain are given. tests/frontend/fixtures/restrictions.txt has each beside
// code that nvcc accepts, and is checked against nvcc.
#pragma once

#include "flags/unit.h"
#include "frontend/passes/pass.h"

namespace kernfit::frontend {

// Adds the errors to `parsed.problems`.
void check_execution_spaces(Parsed& parsed, const Pass& pass, const PassFacts& facts,
                            const flags::CompileFlags& flags);

// An error that is known to be nvcc's, and not just Clang's.
Problem nvcc_error(std::string message, clang::SourceLocation at, const Parsed& parsed);
bool is_nvcc_error(const Problem& problem);

}  // namespace kernfit::frontend
