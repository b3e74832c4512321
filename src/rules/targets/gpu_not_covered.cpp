#include <llvm/ADT/STLExtras.h>

#include "catalog/lists.h"
#include "report/rule_ids.h"
#include "rules/targets/build.h"
#include "rules/targets/build_fixes.h"

namespace kernfit::rules {
namespace {

std::optional<report::Finding> check_build(const Build& build) {
  const std::vector<catalog::Image> images = build.images();
  const auto is_malformed = [](const flags::TargetEntry& entry) { return !entry.malformed.empty(); };
  if (images.empty() || build.targets.origin == flags::TargetOrigin::unknown || !build.makes_device_code() ||
      llvm::any_of(build.targets.entries, is_malformed))
    return std::nullopt;

  std::vector<catalog::Gpu> missed;
  std::vector<catalog::Gpu> doubted;
  std::vector<report::Note> doubts;
  for (const catalog::Gpu& card : build.cards()) {
    const catalog::Verdict verdict = catalog::loads(images, *card.capability);
    if (verdict.result == catalog::Load::none) missed.push_back(card);
    if (verdict.result != catalog::Load::unknown || verdict.image->kind != catalog::ImageKind::cubin)
      continue;
    doubted.push_back(card);
    doubts.push_back({verdict.reason});
  }
  if (missed.empty() && doubted.empty()) return std::nullopt;

  report::Finding finding =
      build.finding(report::Rule::gpu_not_covered,
                    missed.empty() ? "this build may not load on " + describe(doubted, "or")
                                   : "nothing in this build loads on " + describe(missed, "or"));
  if (missed.empty()) finding.severity = report::Severity::warning;
  finding.notes.push_back({"it makes " + describe(images)});
  llvm::append_range(finding.notes, doubts);
  llvm::append_range(missed, doubted);
  finding.cards = names_of(missed);
  if (build.targets.origin == flags::TargetOrigin::nvcc_default)
    missed = build.cards();  // as target-unset does
  llvm::append_range(finding.notes, adding_advice(build, missed));
  finding.fix = adding_fix(build, missed);
  return finding;
}

// A goal that runs nvcc with -cubin, to be disassembled, keeps a part of what the same setting makes of the
// same files for the program.
bool is_by_product(const Build& build, const Build& program) {
  const std::vector<catalog::Image> all = program.images();
  return build.targets.where == program.targets.where && build.images().size() == 1 && all.size() > 1 &&
         llvm::is_contained(all, build.images().front()) && std::ranges::includes(program.files, build.files);
}

Findings check(const Project& project, llvm::ArrayRef<Build> builds) {
  if (builds.empty()) return {};
  const Build& build = builds.front();
  const auto is_cuda = [](const flags::Unit& unit) { return unit.language == flags::Language::cuda; };
  if (project.platform.gpus.empty() || !build.cards().empty() || !llvm::all_of(project.units, is_cuda)) {
    std::vector<Build> judged;
    llvm::copy_if(builds, std::back_inserter(judged), [&](const Build& one) {
      return llvm::none_of(builds, [&](const Build& other) { return is_by_product(one, other); });
    });
    return for_each_build<check_build>().builds(project, judged);
  }
  report::Finding finding = build.finding(report::Rule::gpu_not_covered,
                                          "CUDA code does not run on " + describe(build.platform.gpus, "or"));
  finding.notes.push_back({"no target helps: port the kernels to OpenCL, or use an NVIDIA card"});
  return {finding};
}

}  // namespace

Checks gpu_not_covered() { return {.builds = check}; }

}  // namespace kernfit::rules
