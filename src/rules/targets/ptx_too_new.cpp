#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "catalog/lists.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

report::Finding finding_for(const Build& build, const std::string& who, const catalog::Verdict& verdict) {
  report::Finding finding =
      build.finding(report::Rule::ptx_too_new, formatted("{0} on PTX that the driver cannot compile", who));
  finding.targets = {verdict.image->target};
  finding.notes.push_back({verdict.reason});
  finding.notes.push_back(
      {formatted("a cubin for the card needs no compiling; else update the driver, or build with CUDA {0}",
                 to_string(catalog::toolkit_for_driver(*build.platform.driver)->version))});
  return finding;
}

// With no card named, only a build without any cubin is certain to need the driver's compiler.
std::optional<report::Finding> for_any_card(const Build& build) {
  const std::vector<catalog::Image> images = build.images();
  const auto is_ptx = [](const catalog::Image& image) { return image.kind == catalog::ImageKind::ptx; };
  if (images.empty() || !llvm::all_of(images, is_ptx)) return std::nullopt;
  const catalog::Verdict verdict =
      catalog::loads(images.front(), images.front().target.capability, build.platform.driver);
  if (verdict.obstacle != catalog::Obstacle::ptx_too_new) return std::nullopt;
  return finding_for(build, "every card depends", verdict);
}

std::optional<report::Finding> check(const Build& build) {
  if (!build.platform.driver || build.targets.origin == flags::TargetOrigin::unknown ||
      !build.makes_device_code())
    return std::nullopt;
  std::vector<catalog::Gpu> cards = build.cards();
  if (cards.empty()) return for_any_card(build);
  llvm::erase_if(cards, [&](const catalog::Gpu& card) {
    return build.verdict_for(card, build.images()).obstacle != catalog::Obstacle::ptx_too_new;
  });
  if (cards.empty()) return std::nullopt;

  report::Finding finding =
      finding_for(build, describe(cards, "and") + (cards.size() == 1 ? " depends" : " depend"),
                  build.verdict_for(cards.front(), build.images()));
  finding.cards = names_of(cards);
  if (build.targets.origin == flags::TargetOrigin::nvcc_default)
    cards = build.cards();  // as target-unset does
  llvm::append_range(finding.notes, adding_advice(build, cards));
  finding.fix = adding_fix(build, cards);
  return finding;
}

}  // namespace

Checks ptx_too_new() { return for_each_build<check>(); }

}  // namespace kernfit::rules
