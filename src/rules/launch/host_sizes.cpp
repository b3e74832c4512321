#include "rules/launch/host_sizes.h"

#include "base/error.h"
#include "catalog/limits.h"
#include "embedded/launch_sizes.h"
#include "report/rule_ids.h"

namespace kernfit::rules {
namespace {

using embedded::LaunchSize;
using enum LaunchSize::Kind;

std::optional<std::string> refusal(const LaunchSize& size, const catalog::DeviceLimits& limits) {
  if (size.kind == grid) return catalog::oversized_grid(size.size, limits);
  if (size.kind == block || size.kind == work_group) return catalog::oversized_block(size.size, limits);
  const bool is_local = size.kind == local_memory;
  const int64_t most = is_local ? limits.shared_per_block : limits.shared_opt_in;
  if (size.size[0] <= most) return std::nullopt;
  return formatted("{0} of {1} memory, and the limit is {2}", catalog::shared_size_text(size.size[0]),
                   is_local ? "local" : "shared", catalog::shared_size_text(most));
}

}  // namespace

Findings check_host_sizes(const std::string& path, llvm::StringRef text, const catalog::Platform& platform) {
  Findings findings;
  std::optional<base::LineIndex> lines;
  for (const LaunchSize& size : embedded::launch_sizes(text, *embedded::host_language(path))) {
    const bool is_opencl = size.kind == local_memory || size.kind == work_group;
    if (!is_opencl && llvm::StringRef(path).ends_with_insensitive(".cu")) continue;
    // An OpenCL device may be a CPU, so only named cards count there.
    auto why = is_opencl ? std::nullopt : refusal(size, catalog::modern_limits());
    std::vector<std::string> cards;
    for (const catalog::Gpu& gpu : platform.gpus) {
      const auto limits = is_opencl || gpu.capability ? catalog::opencl_limits_of(gpu) : std::nullopt;
      const auto own = limits && (!why || !cards.empty()) ? refusal(size, *limits) : std::nullopt;
      if (!own) continue;
      why = *own + " on " + gpu.name;
      cards.push_back(gpu.name);
    }
    if (!why) continue;
    if (!lines) lines.emplace(text);
    const base::Position position = lines->position(size.where.offset);
    const bool is_memory = size.kind == local_memory || size.kind == shared_memory;
    findings.push_back(
        {.rule = is_memory ? report::Rule::shared_memory_limit : report::Rule::launch_too_large,
         .message = "a kernel is launched with " + *why,
         .where = {path, position.line, position.column, static_cast<unsigned>(size.where.length)},
         .notes = {{"the launch fails and the kernel never starts; ask the device for its limit"}},
         .cards = cards});
  }
  return findings;
}

}  // namespace kernfit::rules
