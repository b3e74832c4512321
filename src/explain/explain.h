#pragma once

#include <llvm/ADT/StringRef.h>

#include "catalog/platform.h"
#include "explain/scan/evidence.h"
#include "report/report.h"

namespace kernfit::explain {

// The causes that the evidence shows, each once and the root cause first. Findings point into the log, which
// they call `log_name`. `given` stands in for what the log does not state.
report::Report explain(const Evidence& evidence, const catalog::Platform& given, llvm::StringRef log_name);

}  // namespace kernfit::explain
