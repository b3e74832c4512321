#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <map>
#include <string>

namespace kernfit::run {

struct ExitStatus {
  int status = 0;  // as a shell gives it: 128 and up for a signal
  int signal = 0;
};

// Runs a program from the PATH with our streams and signal dispositions and with `environment` added (or, for
// an empty value, removed), and waits. Signals that are sent to this process go on to it, and it dies with
// this one.
llvm::Expected<ExitStatus> run_program(llvm::ArrayRef<std::string> command,
                                       const std::map<std::string, std::string>& environment);

// Ends this process as that signal ended the program, though without a core dump of its own.
[[noreturn]] void die_by(int signal);

}  // namespace kernfit::run
