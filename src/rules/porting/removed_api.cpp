#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) {
  return missing_apis(passes, report::Rule::removed_api, /*too_new=*/false);
}

}  // namespace

Checks removed_api() { return {.all_passes = check}; }

}  // namespace kernfit::rules
