#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

std::optional<report::Finding> check(const Build& build) {
  const flags::BuildTargets& targets = build.targets;
  if (targets.origin != flags::TargetOrigin::nvcc_default || targets.setting_ignored) return std::nullopt;
  report::Finding finding =
      build.finding(report::Rule::target_unset, "no target is set, so nvcc builds for its default");
  if (!targets.entries.empty()) {
    finding.targets = targets.entries.front().passes;
    finding.message += formatted(", which is {0} in CUDA {1}", to_string(finding.targets.front()),
                                 to_string(*build.platform.toolkit));
  }

  const auto cards = build.cards();
  if (cards.empty()) {
    constexpr catalog::Target kExample{86};
    const catalog::Target example =
        catalog::target_for(kExample.capability, build.platform.toolkit).value_or(kExample);
    finding.notes.push_back(
        {formatted("the default changes between toolkits; name your cards' targets {0}, as in {1}",
                   setting_place(targets.system), target_setting(example, targets.system))});
    finding.notes.push_back({"with --gpu NAME, kernfit works out the setting"});
  } else {
    finding.notes = adding_advice(build, cards);
    finding.fix = adding_fix(build, cards);
  }
  return finding;
}

}  // namespace

Checks target_unset() { return for_each_build<check>(); }

}  // namespace kernfit::rules
