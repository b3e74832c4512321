#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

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
    finding.fix = removal_fix(build);
    if (const auto advice = adding_advice(build, build.cards()); !advice.empty())
      finding.notes.back() = advice.front();
    for (const catalog::Version named : build.named_toolkits)
      if (build.platform.toolkit_assumed && catalog::accepts(named, *refused.targets.begin()))
        finding.notes.push_back({formatted(
            "the project also names CUDA {0}; to judge by that, pass --toolkit {0}", to_string(named))});
  } else {
    finding.notes.pop_back();
    llvm::append_range(finding.notes, too_old);
  }
  return finding;
}

}  // namespace

Checks target_removed() { return for_each_build<check>(); }

}  // namespace kernfit::rules
