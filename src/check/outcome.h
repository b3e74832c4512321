#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "report/finding.h"
#include "rules/precision/audit.h"
#include "rules/published.h"

namespace kernfit::check {

enum class Coverage { full, partial, failed };

// What the analysis of one unit yields. It passes through base/jobs/serial.h, so it holds plain values only.
struct Outcome {
  std::vector<report::Finding> findings;
  std::optional<std::vector<catalog::Target>> supports;  // the targets that the code works on, if known
  report::Location floor;                                // the line that sets the lowest of them, if any does
  bool failed = false;                                   // none of the file could be read
  rules::Audit audit;
  std::vector<catalog::Target> unexamined;  // targets that no pass stood for, and `supports` may lack
  bool may_examine_more = false;            // they had the small budget; see Schedule
  rules::PublishedFacts facts;
  bool exceeds_torch_model = false;  // it has errors that PyTorch's real headers may not give

  Coverage coverage() const;
};

// The outcome for a file that could not be analysed at all.
Outcome failed_outcome(const std::string& file, const std::string& cause);

// Sorts into file order, and makes one finding of those with the same rule and place. Its targets are those
// of all; it keeps a fix only if all propose the same edits.
void merge_findings(std::vector<report::Finding>& findings);

// For the programs of one host file: a generator of kernels has dozens of partial ones, and one finding says
// as much as all.
void keep_first_incomplete(std::vector<report::Finding>& findings);

}  // namespace kernfit::check
