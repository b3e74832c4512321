#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) {
  Findings findings;
  for (auto& [kernel, works_on, targets, finding] : failures(passes, FeatureFacts::Kind::empty_kernel)) {
    finding.rule = report::Rule::empty_kernel;
    finding.message =
        formatted("kernel `{0}` does nothing on {1}, and its launch reports success", kernel.name, targets);
    finding.label = "has work to do on " + to_string(works_on);
    finding.notes.insert(
        finding.notes.begin(),
        {"give the other side of the guard a fallback, or a __trap() so that a launch fails loudly"});
    findings.push_back(std::move(finding));
  }
  return one_per_line(findings);
}

}  // namespace

Checks empty_kernel() { return {.all_passes = check}; }

}  // namespace kernfit::rules
