#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) {
  Findings findings;
  for (const Failure& failure : failures(passes, FeatureFacts::Kind::feature))
    if (!failure.feature.fp64) findings.push_back(as_unavailable(failure, report::Rule::feature_unavailable));
  for (Failure& failure : failures(passes, FeatureFacts::Kind::refusal)) {
    report::Finding& finding = findings.emplace_back(std::move(failure.finding));
    finding.rule = report::Rule::feature_unavailable;
    finding.message = formatted("the code refuses {0}: {1}", failure.targets, failure.feature.name);
  }
  return one_per_line(findings);
}

}  // namespace

Checks feature_unavailable() { return {.all_passes = check}; }

}  // namespace kernfit::rules
