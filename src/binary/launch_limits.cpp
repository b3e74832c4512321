#include "binary/launch_limits.h"

#include "catalog/limits.h"
#include "catalog/load.h"

namespace kernfit::binary {

std::optional<LaunchLimits> launch_limits(const Resources& resources, int capability) {
  const catalog::DeviceLimits* card = catalog::limits_of(capability);
  if (!card) return std::nullopt;
  constexpr uint32_t kAbsurdRegisters = 1024;
  LaunchLimits limits{
      catalog::largest_block(*card, static_cast<int>(std::clamp(resources.registers, 1U, kAbsurdRegisters))),
      "card",
      std::max<int64_t>(0, std::max(card->shared_opt_in, card->shared_per_block) - resources.shared_bytes)};
  if (limits.largest_block < card->threads_per_block) limits.limited_by = "registers";
  if (resources.launch_bound != 0 && std::cmp_less(resources.launch_bound, card->threads_per_block) &&
      std::cmp_less_equal(resources.launch_bound, limits.largest_block)) {
    limits.largest_block = static_cast<int>(resources.launch_bound);
    limits.limited_by = "launch bounds";
  }
  return limits;
}

std::vector<LoadedKernel> loaded_kernels(const Binary& binary, std::optional<int> capability) {
  std::vector<LoadedKernel> kernels;
  for (const Container& container : binary.containers) {
    if (container.place == Place::leftover || container.kernels.empty()) continue;
    const auto image = capability ? catalog::loads(container.images, *capability).image : std::nullopt;
    const bool has_cubin = llvm::any_of(
        container.kernels, [](const Kernel& one) { return one.kind == catalog::ImageKind::cubin; });
    for (const Kernel& kernel : container.kernels) {
      const bool is_loaded = capability
                                 ? image && image->kind == kernel.kind && image->target == kernel.target
                                 : kernel.kind == catalog::ImageKind::cubin || !has_cubin;
      if (!kernel.is_kernel || !is_loaded) continue;
      kernels.push_back({&kernel});
      if (kernel.resources)
        kernels.back().limits =
            launch_limits(*kernel.resources, capability.value_or(kernel.target.capability));
    }
  }
  std::ranges::stable_sort(kernels, {}, [](const LoadedKernel& one) {
    return std::pair(one.limits ? one.limits->largest_block : INT_MAX,
                     -int64_t{one.kernel->resources.value_or(Resources()).registers});
  });
  return kernels;
}

}  // namespace kernfit::binary
