#pragma once

#include <optional>
#include <vector>

#include "catalog/target.h"
#include "explain/reason/log.h"

namespace kernfit::explain {

// What a log shows of the run of nvcc that printed a message.
struct Compilation {
  std::vector<catalog::Target> passes;     // all that it was to compile; empty if unknown
  std::optional<catalog::Target> failing;  // the one that the message itself names
  bool by_default = false;                 // the command names no target
  bool certain = false;                    // the passes are this file's, not just those of one near it
  std::optional<Quote> shown;              // the command, or the line that lists the build's targets
};

// Parallel builds interleave their output, so the command is sought by the message's file name first.
Compilation compilation_of(const Message& message, const Log& log);

// The oldest toolkit that can have got as far as compiling for these passes.
catalog::Version oldest_possible_toolkit(const Compilation& compilation, const Log& log);

// The source file that a message is about, as it names it; empty if it names none.
std::string source_file_of(const Quote& message);

}  // namespace kernfit::explain
