#pragma once

#include <string>
#include <vector>

#include "catalog/platform.h"
#include "report/report.h"

namespace kernfit::explain {

// A log with its right diagnosis.
struct Sample {
  std::string name;
  std::string log;
  catalog::Platform given;
  std::string rules;  // as rules_of gives them; "|" separates acceptable answers
  std::string needs;  // "-" for none; empty for any
  std::string says;
};

// Those of fixtures/logs, and those of fixtures/messages.txt and statements.txt.
std::vector<Sample> whole_logs();
std::vector<Sample> short_logs();

report::Report explained(llvm::StringRef log, const catalog::Platform& given = {});

// "target-unset, feature-unavailable", or "-".
std::string rules_of(const report::Report& report);

// Each finding's rule, message and cures, without the lines that it quotes.
std::string advice_of(const report::Report& report);

}  // namespace kernfit::explain
