#include "catalog/limits.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "catalog/table.h"

namespace kernfit::catalog {
namespace {

constexpr int kKibi = 1024;

const std::map<int, DeviceLimits>& all_limits() {
  static const auto all = [] {
    std::map<int, DeviceLimits> table;
    for_each_row("limits.tsv", [&](const Row& row) {
      const int threads = *row.number("threads");
      const int64_t shared = int64_t{kKibi} * *row.number("shared");
      for (const llvm::StringRef capability : row.list("capabilities"))
        table[parse_target(capability)->capability] = {
            .threads_per_block = threads,
            .block = {threads, threads, 64},
            .grid = {*row.number("grid_x"), 65535, *row.number("grid_z")},
            .threads_per_multiprocessor = *row.number("sm_threads"),
            .blocks_per_multiprocessor = *row.number("sm_blocks"),
            .registers_per_multiprocessor = kKibi * *row.number("sm_registers"),
            .registers_per_block = kKibi * *row.number("block_registers"),
            .registers_per_thread = *row.number("thread_registers"),
            .shared_per_block = std::min(shared, kSharedWithoutOptIn),
            .shared_opt_in = shared,
            .shared_per_multiprocessor = int64_t{kKibi} * *row.number("sm_shared")};
    });
    return table;
  }();
  return all;
}

std::optional<std::string> oversized_axis(llvm::StringRef what, const Dim3& size, const Dim3& limit) {
  for (size_t axis = 0; axis < size.size(); ++axis)
    if (size[axis] > limit[axis])
      return formatted("a {0} whose {1} is {2}, and the limit is {3}", what, "xyz"[axis], size[axis],
                       limit[axis]);
  return std::nullopt;
}

}  // namespace

const DeviceLimits* limits_of(int capability) {
  const auto found = all_limits().find(capability);
  return found == all_limits().end() ? nullptr : &found->second;
}

const DeviceLimits& modern_limits() { return *limits_of(90); }

std::optional<DeviceLimits> opencl_limits_of(const Gpu& gpu) {
  std::optional<DeviceLimits> found;
  if (const DeviceLimits* limits = gpu.capability ? limits_of(*gpu.capability) : nullptr) return *limits;
  for_each_row("opencl-limits.tsv", [&](const Row& row) {
    const auto begins_name = [&](llvm::StringRef start) {
      return llvm::StringRef(gpu.name).starts_with(start);
    };
    if (found || llvm::none_of(row.list("names"), begins_name)) return;
    const int threads = *row.number("threads");
    found = {.threads_per_block = threads,
             .block = {threads, threads, threads},
             .shared_per_block = int64_t{kKibi} * *row.number("local")};
  });
  return found;
}

std::optional<int64_t> static_shared_limit(Target target) {
  const DeviceLimits* limits = limits_of(target.capability);
  if (target.suffix == Suffix::arch) return limits ? std::optional(limits->shared_opt_in) : std::nullopt;
  return limits ? limits->shared_per_block : kSharedWithoutOptIn;
}

int largest_block(const DeviceLimits& limits, int registers_per_thread) {
  // A warp gets registers in units of 256, and a block is counted as if it had a multiple of four warps.
  const auto per_warp = static_cast<int>(llvm::alignTo(std::max(registers_per_thread, 1) * kWarpSize, 256));
  return std::min(limits.threads_per_block, limits.registers_per_block / per_warp / 4 * 4 * kWarpSize);
}

std::optional<std::string> oversized_block(const Dim3& block, const DeviceLimits& limits) {
  uint64_t threads = 1;
  for (const int64_t size : block) threads = llvm::SaturatingMultiply(threads, static_cast<uint64_t>(size));
  if (std::cmp_greater(threads, limits.threads_per_block))
    return formatted("a block of {0} threads, and the limit is {1}", threads, limits.threads_per_block);
  return oversized_axis("block", block, limits.block);
}

std::optional<std::string> oversized_grid(const Dim3& grid, const DeviceLimits& limits) {
  return oversized_axis("grid", grid, limits.grid);
}

TargetSet targets_whose_cards(llvm::function_ref<bool(const DeviceLimits&)> test) {
  TargetSet passing;
  TargetSet unknown;
  for (const Target target : TargetSet::all().list()) {
    const DeviceLimits* limits = limits_of(target.capability);
    if (!limits || test(*limits)) (limits ? passing : unknown).insert(target);
  }
  // What no known card takes is not put down as supported by an unknown one.
  return passing.empty() ? passing : passing | unknown;
}

std::string shared_size_text(int64_t bytes) {
  return bytes % kKibi || !bytes ? formatted("{0} bytes", bytes) : formatted("{0} KiB", bytes / kKibi);
}

std::string cards_with_shared(int64_t bytes) {
  std::vector<std::string> enough;
  int64_t most = 0;
  for (const auto& [capability, limits] : all_limits()) {
    most = std::max(most, limits.shared_opt_in);
    if (capability >= 70 && limits.shared_opt_in >= bytes) enough.push_back(capability_string(capability));
  }
  return enough.empty() ? "no card gives a block more than " + shared_size_text(most)
                        : "the capabilities that have so much are " + base::join_words(enough);
}

std::string opt_in_call(llvm::StringRef kernel, llvm::StringRef bytes) {
  return formatted("cudaFuncSetAttribute({0}, cudaFuncAttributeMaxDynamicSharedMemorySize, {1})", kernel,
                   bytes);
}

}  // namespace kernfit::catalog
