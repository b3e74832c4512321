#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

// A project that names its toolkit may well be built with it, on another machine.
void note_named_toolkit(const Build& build, const Refused& refused, report::Finding& finding) {
  const std::optional<catalog::Version>& own = build.targets.toolkit;
  if (!own || !build.platform.toolkit_assumed ||
      llvm::none_of(refused.targets, [&](catalog::Target target) { return catalog::accepts(*own, target); }))
    return;
  finding.notes.push_back(
      {formatted("the project names CUDA {0}; to judge by that, pass --toolkit {0}", to_string(*own))});
  if (!finding.fix) return;
  finding.fix->safety = report::Safety::unsafe;
  finding.fix->effect = formatted("CUDA {0} still builds what it drops", to_string(*own));
}

std::optional<report::Finding> check(const Build& build) {
  const Refused refused = refused_by_toolkit(build, catalog::Refusal::Kind::removed);
  if (refused.entries.empty()) return std::nullopt;
  report::Finding finding = refusal_finding(build, refused, report::Rule::target_removed);

  // For a card that old, the toolkit is what must change.
  std::vector<report::Note> too_old;
  for (const catalog::Gpu& card : cards_too_old(build))
    too_old.push_back({formatted("{0} needs {1}; to judge by such a toolkit, name it with --toolkit",
                                 describe(card), catalog::toolkit_range({*card.capability}))});
  if (too_old.empty()) {
    finding.fix = retargeting_fix(build, refused.entries);
    if (finding.fix && build.is_choice_for_old_cards) {
      finding.fix->safety = report::Safety::unsafe;
      finding.fix->effect = "this setting is for old cards, and the build has another for newer ones";
    }
    note_named_toolkit(build, refused, finding);
  } else {
    finding.notes.pop_back();
    llvm::append_range(finding.notes, too_old);
  }
  return finding;
}

}  // namespace

Checks target_removed() { return for_each_build<check>(); }

}  // namespace kernfit::rules
