#pragma once

// Whether device code loads on a card under a driver. Every command asks here.

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>

#include "catalog/target.h"

namespace kernfit::catalog {

// From best to worst.
enum class Load { native, jit, unknown, none };

// Why the result is `none`: gpu-not-covered, ptx-too-new or driver-too-old.
enum class Obstacle { nothing, architecture, ptx_too_new, driver_too_old };

struct Verdict {
  Load result = Load::none;
  Obstacle obstacle = Obstacle::nothing;
  std::string reason;                // a clause: "the sm_80 cubin needs a card of capability 8.x"
  std::optional<Image> image;        // the one that loads, or that the driver stops
  std::optional<int> driver_needed;  // the oldest driver branch that takes `image`, where known
};

// With no driver given, one that is new enough is assumed. PTX without an ISA version is judged by its
// toolkit's.
Verdict loads(const Image& image, int capability, std::optional<Version> driver = {});

// The same for the images of one container, of which the driver takes the best.
Verdict loads(llvm::ArrayRef<Image> images, int capability, std::optional<Version> driver = {});

// Only the result of that, with a driver that is new enough. It is much quicker to find than the reason.
Load best_load(llvm::ArrayRef<Image> images, int capability);

// The oldest driver branch that takes the image on any card; absent where nothing is known of it.
std::optional<int> driver_needed(const Image& image);

// "native", "jit", "unknown" or "none".
llvm::StringRef to_string(Load result);

// "sm_80 cubin", "compute_80 PTX".
std::string to_string(const Image& image);

// "cubins for sm_75 and sm_80, and PTX for compute_80", or "no device code".
std::string describe(llvm::ArrayRef<Image> images);

}  // namespace kernfit::catalog
