#include "catalog/lists.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"

namespace kernfit::rules {
namespace {

std::optional<report::Finding> check(const Build& build) {
  const flags::BuildTargets& targets = build.targets;
  if (targets.origin != flags::TargetOrigin::unknown || targets.follows_machine ||
      targets.where.file.empty() || build.files.empty())
    return std::nullopt;
  std::vector<catalog::Gpu> cards = build.cards();
  llvm::erase_if(cards, [&](const catalog::Gpu& card) {
    return build.verdict_for(card, build.images()).result <= catalog::Load::jit;
  });
  if (cards.empty()) return std::nullopt;
  report::Finding finding = build.finding(
      report::Rule::target_unknown,
      "this build's targets cannot be read, so it is not known to load on " + describe(cards, "or"));
  finding.notes.push_back({targets.unknown_reason});
  finding.cards = names_of(cards);
  return finding;
}

}  // namespace

Checks target_unknown() { return for_each_build<check>(); }

}  // namespace kernfit::rules
