#include "analysis/kernels.h"
#include "analysis/launches.h"
#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/excess.h"
#include "rules/launch/unbounded_sizes.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using catalog::DeviceLimits;
using catalog::Dim3;
using catalog::TargetSet;
using Oversized = std::optional<std::string> (*)(const Dim3&, const DeviceLimits&);

constexpr report::Rule kRule = report::Rule::launch_too_large;

Dim3 at_least(const KnownDim3& size) {
  Dim3 least;
  std::ranges::transform(size, least.begin(),
                         [](std::optional<int64_t> axis) { return std::max<int64_t>(axis.value_or(1), 1); });
  return least;
}

clang::SourceRange range_of(llvm::ArrayRef<Operand> axes) {
  return {axes.front().expr->getBeginLoc(), axes.back().expr->getEndLoc()};
}

std::optional<Excess> by_dimensions(const Launch& launch, const Dim3& size, llvm::ArrayRef<Operand> operands,
                                    Oversized oversized, const char* cure, const Context& context) {
  std::optional<std::string> why;
  if (!oversized(size, *catalog::limits_of(10))) return std::nullopt;
  const TargetSet works_on = catalog::targets_whose_cards([&](const DeviceLimits& limits) {
    const auto refusal = oversized(size, limits);
    if (refusal) why = refusal;
    return !refusal;
  });
  return excess_at(launch,
                   {.rule = kRule,
                    .message = formatted("{0} is launched with {1}", kernel_of(launch), *why),
                    .where = context.parsed.locate(range_of(operands)),
                    .notes = {{formatted("the launch fails and the kernel never starts; {0}", cure)}}},
                   works_on, context);
}

std::optional<Excess> by_bounds(const Launch& launch, const Context& context) {
  const auto bounds = launch.kernel ? launch_bounds_of(*launch.kernel) : std::nullopt;
  const Dim3 block = at_least(launch.block);
  if (!bounds || catalog::oversized_block(block, catalog::modern_limits()) ||
      block[0] * block[1] * block[2] <= bounds->threads)
    return std::nullopt;
  return excess_at(
      launch,
      {.rule = kRule,
       .message = formatted("{0} is launched with a block of {1} threads, and its launch bound is {2}",
                            kernel_of(launch), block[0] * block[1] * block[2], bounds->threads),
       .where = context.parsed.locate(range_of(launch.block_operands)),
       .notes = {{"the launch fails and the kernel never starts; use a smaller block, or raise this bound",
                  context.parsed.locate(bounds->at)}}},
      {}, context);
}

std::optional<Excess> by_multiprocessor(const Kernel& kernel, const Context& context) {
  const auto bounds = launch_bounds_of(*kernel.decl);
  if (!bounds || !bounds->blocks) return std::nullopt;
  const TargetSet works_on = catalog::targets_whose_cards([&](const DeviceLimits& limits) {
    return bounds->blocks <= limits.blocks_per_multiprocessor &&
           bounds->blocks * bounds->threads <= limits.threads_per_multiprocessor;
  });
  return Excess{{.rule = kRule,
                 .message = formatted(
                     "the launch bounds of `{0}` ask for {1} blocks of {2} threads on a multiprocessor",
                     kernel.decl->getNameAsString(), bounds->blocks, bounds->threads),
                 .where = context.parsed.locate(bounds->at),
                 .notes = {{"ptxas ignores the number of blocks, and so does not limit registers for it; "
                            "choose it by __CUDA_ARCH__"}}},
                works_on,
                Excess::Stage::tuning};
}

std::vector<Excess> excesses(const Context& context) {
  std::vector<Excess> all;
  const auto add = [&](std::optional<Excess> excess) {
    if (excess) all.push_back(std::move(*excess));
  };
  const Launches& launches = context.index.get<Launches>();
  for (const Launch& launch : llvm::concat<const Launch>(launches.all(), launches.cases())) {
    add(by_dimensions(launch, at_least(launch.block), launch.block_operands, catalog::oversized_block,
                      "use smaller blocks and more of them", context));
    add(by_dimensions(launch, at_least(launch.grid), launch.grid_operands, catalog::oversized_grid,
                      "put the long side in x, or loop in the kernel", context));
    add(by_bounds(launch, context));
  }
  for (const Kernel& kernel : context.index.get<Kernels>().all) add(by_multiprocessor(kernel, context));
  return all;
}

Findings check_opencl(const Context& context) {
  Findings findings;
  for (const Kernel& kernel : context.index.get<Kernels>().all) {
    const auto block = required_block_of(*kernel.decl);
    report::Finding finding{.rule = kRule,
                            .where = context.parsed.locate(kernel.decl->getLocation()),
                            .notes = {{"clEnqueueNDRangeKernel fails; use a smaller work-group"}}};
    for (const catalog::Gpu& gpu : context.platform.gpus) {
      const auto limits = block ? catalog::opencl_limits_of(gpu) : std::nullopt;
      if (const auto why = limits ? catalog::oversized_block(*block, *limits) : std::nullopt) {
        finding.message =
            formatted("`{0}` requires {1} on {2}", kernel.decl->getNameAsString(), *why, gpu.name);
        finding.cards.push_back(gpu.name);
      }
    }
    if (!finding.cards.empty()) findings.push_back(std::move(finding));
  }
  return findings;
}

Findings check(const AllPasses& passes) { return judge_excesses(passes, kRule); }

}  // namespace

Checks launch_too_large() {
  return {.cuda = [](const Context& context) { return context.index.get<UnboundedSizes>().half_capped; },
          .opencl = check_opencl,
          .excesses = excesses,
          .all_passes = check};
}

}  // namespace kernfit::rules
