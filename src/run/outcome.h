#pragma once

#include "report/report.h"
#include "run/observations.h"
#include "run/process.h"

namespace kernfit::run {

struct Outcome {
  report::Report report;
  bool has_failure = false;  // a launch or load that is a finding
  bool is_complete = false;  // every process was watched throughout, and something was launched
};

// A failure is a finding if nothing shows that the program noticed it, or if the program failed too. The rest
// are probes, and are only listed. `no_gpu` says why this machine has no card, if that is known.
Outcome judge_run(const Observations& seen, ExitStatus ending, llvm::StringRef no_gpu,
                  std::optional<catalog::Version> toolkit);

}  // namespace kernfit::run
