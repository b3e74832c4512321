#include "check/schedule.h"

namespace kernfit::check {
namespace {

using catalog::Target;
using catalog::TargetSet;

// A pass costs one for each statement and expression and one for each 16 bytes of the project's files, rather
// than its time, which keeps the answer the same on every machine.
constexpr size_t kLargeBudget = 120'000;
constexpr size_t kSmallBudget = 12'000;
constexpr size_t kBytesPerUnit = 16;
constexpr size_t kMostPasses = 15;
// What a file of any size gets in order to show that a kernel which is idle in one pass works in another.
constexpr size_t kPassesForIdleKernels = 2;

// How many passes these targets need, as far as the conditions met so far show.
size_t groups_in(TargetSet targets, llvm::ArrayRef<TargetSet> conditions) {
  size_t groups = 0;
  for (; !targets.empty(); ++groups) {
    frontend::PassFacts group;
    for (const TargetSet holds : conditions) group.split(holds, *targets.lowest());
    targets = targets - group.alike;
  }
  return groups;
}

// The target most likely to take the side of a guard that has the code.
Target modern(TargetSet targets) {
  constexpr Target kWidelyUsed{90};
  return targets.contains(kWidelyUsed) ? kWidelyUsed : targets.list().back();
}

}  // namespace

std::optional<Target> Schedule::next(const rules::FeatureFacts& known, bool read_in_full) {
  if (const auto target = (open & demanded).lowest()) return target;
  if (open == TargetSet::all()) return modern(accepted);
  if (open.empty() || !read_in_full) return std::nullopt;
  const TargetSet wanted = (open & accepted).empty() ? open : open & accepted;
  examines_all |= !(demanded - known.support().targets).empty();
  const size_t passes = optional_passes + groups_in(wanted, conditions);
  const size_t cost = known.code_size + project_bytes / kBytesPerUnit;
  const bool affordable =
      passes <= kMostPasses && passes * cost <= (examines_all ? kLargeBudget : kSmallBudget);
  if (!affordable && (optional_passes >= kPassesForIdleKernels || !known.has_idle_kernel()))
    return std::nullopt;
  ++optional_passes;
  return modern(wanted);
}

bool Schedule::is_wanted(Target target, const frontend::Parsed& parsed) const {
  return open == TargetSet::all() || demanded.contains(target) ||
         (demanded.empty() && accepted.contains(target) && parsed.problems.empty());
}

void Schedule::close(Target target, const frontend::PassFacts& facts) {
  open = open - facts.alike - TargetSet(target);
  llvm::append_range(conditions, facts.conditions);
  project_bytes = facts.project_bytes;
}

}  // namespace kernfit::check
