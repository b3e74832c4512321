#pragma once

// What a compiled kernel can be launched with on a card.

#include "binary/contents.h"

namespace kernfit::binary {

struct LaunchLimits {
  int largest_block = 0;
  llvm::StringRef limited_by;  // "registers", "launch bounds" or "card"
  int64_t dynamic_shared = 0;  // the most bytes, once the kernel has opted in
};

// Absent for a card whose limits are not known.
std::optional<LaunchLimits> launch_limits(const Resources& resources, int capability);

struct LoadedKernel {
  const Kernel* kernel = nullptr;
  std::optional<LaunchLimits> limits;
};

// The kernels in the images that a card loads; with no card, those of every cubin, on the card of its target.
// Those that allow the smallest blocks come first, and then those with the most registers.
std::vector<LoadedKernel> loaded_kernels(const Binary& binary, std::optional<int> capability);

}  // namespace kernfit::binary
