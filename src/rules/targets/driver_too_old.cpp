#include <llvm/ADT/STLExtras.h>

#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"

namespace kernfit::rules {
namespace {

// --driver is the oldest in a fleet, whose newer cards have newer drivers. So the cards count against it only
// if none of them can have it.
std::optional<catalog::DriverProblem> problem_with_cards(llvm::ArrayRef<catalog::Gpu> cards,
                                                         catalog::Version driver) {
  std::optional<catalog::DriverProblem> problem;
  for (const catalog::Gpu& card : cards) {
    problem = catalog::driver_problem_with_card(driver, *card.capability);
    if (!problem || !problem->too_old) return std::nullopt;
  }
  return problem;
}

// It holds for the whole project, and so is reported once.
Findings check(const Project&, llvm::ArrayRef<Build> builds) {
  if (builds.empty()) return {};
  const Build& build = builds.front();
  const catalog::Platform& platform = build.platform;
  const std::vector<catalog::Gpu> cards = build.cards();
  const auto is_tegra = [](const catalog::Gpu& card) { return catalog::is_tegra(*card.capability); };
  if (!platform.driver || (!platform.gpus.empty() && llvm::all_of(cards, is_tegra))) return {};

  auto problem = platform.toolkit ? catalog::driver_problem_with_toolkit(*platform.driver, *platform.toolkit)
                                  : std::nullopt;
  if (!problem) problem = problem_with_cards(cards, *platform.driver);
  if (!problem) return {};
  report::Finding finding = build.finding(report::Rule::driver_too_old, problem->why);
  finding.label.clear();
  finding.notes.push_back({problem->cure + "; no choice of targets helps"});
  return {finding};
}

}  // namespace

Checks driver_too_old() { return {.builds = check}; }

}  // namespace kernfit::rules
