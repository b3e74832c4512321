#include "analysis/size_growth.h"
#include "analysis/splice.h"
#include "base/error.h"
#include "base/text.h"
#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/launch/excess.h"
#include "rules/launch/unbounded_sizes.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

struct Limit {
  llvm::ArrayRef<Operand> factors;
  int64_t most;
  std::string what;
  const char* cure;
};

std::optional<report::Finding> finding_for(const Launch& launch, const Limit& limit,
                                           const std::optional<SizeGrowth>& growth, const UnitIndex& unit) {
  if (!growth || growth->levels_at || !growth->most) return std::nullopt;
  const frontend::Parsed& parsed = unit.parsed();
  std::vector<std::string> names;
  for (const clang::Expr* input : growth->inputs)
    if (const auto extent = extent_of(input->getSourceRange(), parsed))
      names.push_back(formatted("`{0}`", brief(text_of(*extent, parsed).str())));
    else
      names.push_back(formatted("`{0}`", name_of(*input)));
  const clang::SourceRange place = limit.factors.front().expr->getSourceRange();
  return report::Finding{
      .rule = report::Rule::unbounded_launch,
      .message = formatted("{0} fails to launch once {1} {2} {3}", kernel_of(launch), base::join_words(names),
                           names.size() == 1 ? "passes" : "each pass", growth->most),
      .where = parsed.locate(place),
      .label = limit.what,
      .notes = {{formatted("nothing on the way to the launch caps or tests it; {0}", limit.cure)}}};
}

}  // namespace

UnboundedSizes::UnboundedSizes(const UnitIndex& unit) {
  const catalog::DeviceLimits& limits = catalog::modern_limits();
  llvm::DenseSet<clang::SourceLocation> seen;
  for (const Launch& launch : unit.get<Launches>().all()) {
    if (!seen.insert(launch.call->getBeginLoc()).second) continue;
    const auto grow = [&](const Limit& limit) { return growth_of(launch, limit.factors, limit.most, unit); };
    const auto side = [&](size_t axis) {
      return Limit{launch.grid_operands[axis], limits.grid[axis],
                   formatted("a grid's {0} is at most {1}", "xyz"[axis], limits.grid[axis]),
                   "put the long side in x, or cap it and loop in the kernel"};
    };
    const std::array sides{launch.grid[1] ? std::nullopt : grow(side(1)),
                           launch.grid[2] ? std::nullopt : grow(side(2))};
    for (const size_t axis : {1, 2}) {
      const auto& [own, other] = std::tie(sides[axis - 1], sides[2 - axis]);
      auto finding = finding_for(launch, side(axis), own, unit);
      if (!finding) continue;
      const bool is_half_capped =
          other && other->levels_at == limits.grid[axis] && own->most == limits.grid[axis];
      if (is_half_capped) {
        finding->rule = report::Rule::launch_too_large;
        finding->severity = report::Severity::warning;
        finding->label += formatted(", and only its {0} is capped", "xzy"[axis]);
      }
      (is_half_capped ? half_capped : others).push_back(std::move(*finding));
    }

    const Limit block{launch.block_operands, limits.threads_per_block,
                      formatted("a block has at most {0} threads", limits.threads_per_block),
                      "cap the block, and loop in the kernel"};
    const auto threads = llvm::all_of(launch.block, std::identity()) ? std::nullopt : grow(block);
    if (auto finding = finding_for(launch, block, threads, unit)) others.push_back(std::move(*finding));

    if (launch.shared_bytes) continue;
    const Limit shared{launch.shared_operand, catalog::kSharedWithoutOptIn,
                       "more than 48 KiB of shared memory needs an opt-in",
                       "opt in with cudaFuncAttributeMaxDynamicSharedMemorySize, and test the result"};
    // Memory that grows with the block is limited with it, and a caller that gives the bytes has chosen them.
    if (const auto bytes = grow(shared); bytes && bytes->most < shared.most &&
                                         !(threads && !threads->levels_at && threads->most <= bytes->most) &&
                                         allowance_of(launch, unit) == 0)
      if (auto finding = finding_for(launch, shared, bytes, unit)) others.push_back(std::move(*finding));
  }
}

Checks unbounded_launch() {
  return {.cuda = [](const Context& context) { return context.index.get<UnboundedSizes>().others; }};
}

}  // namespace kernfit::rules
