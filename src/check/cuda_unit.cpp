#include "check/cuda_unit.h"

#include "catalog/toolkits.h"
#include "frontend/passes/execution_spaces.h"
#include "frontend/torch/unmodelled.h"
#include "rules/registry.h"

namespace kernfit::check {
namespace {

void add_device_pass(const rules::Context& context, frontend::PassFacts& facts, CudaProgress& progress) {
  const frontend::Parsed& parsed = context.parsed;
  const catalog::Target target = context.pass.value();
  Outcome& outcome = progress.outcome;
  frontend::follow_target_values(parsed, target, facts);
  if (progress.schedule.is_wanted(target, parsed)) {
    llvm::append_range(outcome.findings, rules::check_source(context));
    rules::publish_facts(context, outcome.facts);
  }
  progress.features.add(context, facts);
  progress.host_is_read |= facts.like_host && parsed.problems.empty() && facts.refusals.empty();
  rules::audit(parsed, outcome.audit);
  // No fix may add to these either.
  for (const frontend::Problem& problem : parsed.unmodelled) outcome.audit.errors.push_back(problem.where);
  progress.schedule.close(target, facts);
}

// Its kernels never run, so all that counts is whether it compiles.
void add_host_pass(const rules::Context& context, CudaProgress& progress) {
  for (report::Finding& finding : rules::check_compiles(context)) {
    finding.notes.insert(finding.notes.begin(),
                         {"this is in nvcc's host pass, where __CUDA_ARCH__ is not defined"});
    progress.outcome.findings.push_back(std::move(finding));
  }
  for (const frontend::Problem& problem : context.parsed.problems)
    progress.outcome.audit.errors.push_back(problem.where);
  llvm::append_range(progress.features.missing_apis, rules::find_uses(context, *context.facts).apis);
}

}  // namespace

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
          file.flags.windows, progress.host_is_next};
}

void CudaUnit::add(frontend::Parsed parsed, frontend::PassFacts facts, CudaProgress& progress) const {
  auto& [target, host_is_next, host_is_read, schedule, features, outcome] = progress;
  outcome.exceeds_torch_model |= frontend::exceeds_torch_model(parsed);
  frontend::check_execution_spaces(parsed, next_pass(progress), facts, file.flags);
  const rules::Context context{parsed, unit, platform, target, &facts};
  if (host_is_next) {
    add_host_pass(context, progress);
    target.reset();
  } else {
    add_device_pass(context, facts, progress);
    const bool is_full = outcome.coverage() == Coverage::full;
    const std::optional<catalog::Target> next = schedule.next(features, is_full);
    host_is_next = !next && is_full && !host_is_read && !file.flags.device_only;
    if (!host_is_next) target = next;
  }
  if (target) return;

  llvm::append_range(outcome.findings, rules::check_all_passes({unit, platform, features}));
  // A header that cannot stand alone says nothing about the targets of its build.
  const bool needs_includer =
      llvm::StringRef(unit.file).ends_with_insensitive(".cuh") && features.unreadable == features.parsed;
  if (outcome.coverage() != Coverage::full || needs_includer) return;
  const rules::Support support = features.support();
  outcome.supports = support.targets.list();
  outcome.floor = support.floor;
  outcome.unexamined = schedule.open.list();
  outcome.may_examine_more = !schedule.examines_all && !schedule.open.empty();
}

}  // namespace kernfit::check
