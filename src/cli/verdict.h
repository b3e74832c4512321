#pragma once

#include "cli/command.h"

namespace kernfit::cli {

// Prints the report of `check`, as --statistics and --quiet say, and returns the exit status. For people, the
// errors come last, next to the verdict and the command to run next. `applied` is the level of fix just made.
int print_verdict(report::Report& report, const Arguments& arguments, std::optional<report::Safety> applied,
                  llvm::raw_ostream& out);

// Prints any report of findings as --statistics and --quiet say.
void print_as_asked(report::Report& report, const Arguments& arguments, llvm::raw_ostream& out);

}  // namespace kernfit::cli
