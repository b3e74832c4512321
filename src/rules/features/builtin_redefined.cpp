#include "base/error.h"
#include "catalog/guards.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"
#include "rules/porting/own_copies.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) {
  Findings findings;
  for (auto& [builtin, works_on, targets, finding] : failures(passes, FeatureFacts::Kind::redefinition)) {
    finding.rule = report::Rule::builtin_redefined;
    finding.message = formatted("the toolkit defines `{0}` too on {1}", builtin.name, targets);
    finding.notes.push_back(
        {builtin.targets.empty()
             ? "delete this copy"
             : formatted("delete this copy, or put it under `#if defined(__CUDA_ARCH__) && {0}`",
                         catalog::guard_condition(builtin.targets))});
    finding.fix = own_copy_fix(builtin.targets.empty() ? "" : catalog::guard_condition(builtin.targets));
    findings.push_back(std::move(finding));
  }
  return one_per_line(findings);
}

}  // namespace

Checks builtin_redefined() { return {.all_passes = check}; }

}  // namespace kernfit::rules
