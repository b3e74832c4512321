#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) { return missing_apis(passes, report::Rule::toolkit_too_old); }

}  // namespace

Checks toolkit_too_old() { return {.all_passes = check}; }

}  // namespace kernfit::rules
