#include "check/cuda_unit.h"

#include "catalog/toolkits.h"
#include "frontend/passes/execution_spaces.h"
#include "frontend/torch/unmodelled.h"
#include "rules/registry.h"

namespace kernfit::check {

catalog::Version toolkit_of(const catalog::Platform& platform) {
  return platform.toolkit.value_or(catalog::all_toolkits().back().version);
}

CudaProgress CudaUnit::begin() const {
  CudaProgress progress;
  const rules::Demands demands = rules::demands_of(unit, platform);
  progress.schedule.demanded = demands.all();
  progress.schedule.accepted =
      catalog::TargetSet(catalog::targets_of(catalog::nearest_toolkit(toolkit_of(platform)).version));
  progress.schedule.examines_all = examines_all_targets || demands.built.empty() || !demands.cards.empty() ||
                                   unit.targets.origin == flags::TargetOrigin::nvcc_default ||
                                   !(demands.built - progress.schedule.accepted).empty();
  progress.target = progress.schedule.next(progress.features, /*read_in_full=*/true);
  return progress;
}

frontend::Pass CudaUnit::next_pass(const CudaProgress& progress) const {
  return {progress.target.value(), rules::demands_of(unit, platform).built, platform.toolkit,
          file.flags.windows};
}

void CudaUnit::add(frontend::Parsed parsed, frontend::PassFacts facts, CudaProgress& progress) const {
  auto& [target, schedule, features, outcome] = progress;
  frontend::check_execution_spaces(parsed, facts, file.flags);
  frontend::follow_target_values(parsed, *target, facts);
  const rules::Context context{parsed, unit, platform, target, &facts};
  if (schedule.is_wanted(*target, parsed)) {
    llvm::append_range(outcome.findings, rules::check_source(context));
    rules::publish_facts(context, outcome.facts);
  }
  features.add(context, facts);
  rules::audit(parsed, outcome.audit);
  // No fix may add to these either.
  for (const frontend::Problem& problem : parsed.unmodelled) outcome.audit.errors.push_back(problem.where);
  outcome.exceeds_torch_model |= frontend::exceeds_torch_model(parsed);
  schedule.close(*target, facts);
  target = schedule.next(features, outcome.coverage() == Coverage::full);
  if (target) return;

  llvm::append_range(outcome.findings, rules::check_all_passes({unit, platform, features}));
  if (outcome.coverage() != Coverage::full) return;
  const rules::Support support = features.support();
  outcome.supports = support.targets.list();
  outcome.floor = support.floor;
  outcome.unexamined = schedule.open.list();
  outcome.may_examine_more = !schedule.examines_all && !schedule.open.empty();
}

}  // namespace kernfit::check
