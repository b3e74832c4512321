#pragma once

#include <llvm/Support/Error.h>

#include <chrono>
#include <string>

#include "base/interrupts.h"

namespace kernfit::base {

struct CommandResult {
  enum class End { passed, failed, timed_out, interrupted };

  End end = End::failed;
  std::string output;  // the last lines of both its streams
};

// Runs a command line with /bin/sh and no input. When it ends, passes the limit, or an interrupt is waiting,
// every process of its group is killed.
llvm::Expected<CommandResult> run_shell_command(const std::string& command, std::chrono::seconds limit,
                                                const HeldInterrupts& interrupts);

// `text` as one word for a shell, quoted only if it needs to be.
std::string shell_word(llvm::StringRef text);

}  // namespace kernfit::base
