#include <llvm/ADT/STLExtras.h>

#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

std::optional<report::Finding> check(const Build& build) {
  const Refused refused = refused_by_toolkit(build, catalog::Refusal::Kind::too_new);
  if (refused.entries.empty()) return std::nullopt;
  report::Finding finding = refusal_finding(build, refused, report::Rule::target_too_new);
  finding.fix = retargeting_fix(build, refused.entries);

  // A newer toolkit is the usual cure, unless the named cards show that nobody needs these targets.
  const auto cards = build.cards();
  const auto needs_them = [&](const catalog::Gpu& card) {
    return catalog::best_load(build.images_of(refused.entries), *card.capability) != catalog::Load::none;
  };
  if (finding.fix && (cards.empty() || llvm::any_of(cards, needs_them))) {
    finding.fix->safety = report::Safety::unsafe;
    finding.fix->effect = "those cards lose their own code, also for those who build with a newer toolkit";
  }
  return finding;
}

}  // namespace

Checks target_too_new() { return for_each_build<check>(); }

}  // namespace kernfit::rules
