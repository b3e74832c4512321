#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) {
  Findings findings;
  for (const Failure& failure : failures(passes, FeatureFacts::Kind::feature)) {
    if (!failure.feature.fp64) continue;
    findings.push_back(as_unavailable(failure, report::Rule::fp64_unavailable));
    if (failure.feature.name == catalog::fp64_feature().name)
      findings.back().message = "double is silently demoted to float on " + failure.targets;
  }
  return one_per_line(findings);
}

}  // namespace

Checks fp64_unavailable() { return {.all_passes = check, .opencl_build = check_opencl_fp64}; }

}  // namespace kernfit::rules
