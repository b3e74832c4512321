// The rules are those of "Binary Compatibility" and "PTX Compatibility" in the CUDA programming guide, of
// "CUDA for Tegra", and of NVIDIA's "CUDA Compatibility". An image is judged first against the card, then
// against the driver.

#include "catalog/load.h"

#include <set>

#include "base/error.h"
#include "catalog/lists.h"
#include "catalog/toolkits.h"

namespace kernfit::catalog {
namespace {

constexpr int kFirstZstdDriver = 550;

// `result` says whether the image fits. `why` completes "the sm_80 cubin ...", with {0} for a capability and
// {1} for its generation.
struct Fit {
  Load result;
  const char* why;
  int capability = 0;

  std::string reason(const Image& image) const {
    return formatted("the {0} {1}", to_string(image),
                     llvm::formatv(/*Validate=*/false, why, capability_string(capability), capability / 10));
  }
};

Fit fit_of_ptx(Target target, int card) {
  const int built = current_capability(target.capability);
  card = current_capability(card);
  if (target.suffix == Suffix::arch && built != card)
    return {Load::none, "runs only on capability {0}", built};
  if (target.suffix == Suffix::family && built / 10 != card / 10)
    return {Load::none, "runs only on the {1}.x family", built};
  if (std::min(built, target.capability) > card || (target.suffix != Suffix::none && built > card))
    return {Load::none, "needs capability {0} or higher", target.capability};
  return {Load::jit, "is compiled by the driver at the first launch"};
}

Fit fit_of_cubin(Target target, int card) {
  const int built = target.capability;
  if (built == card) return {Load::native, "is built for this card"};
  if (current_capability(built) == current_capability(card))
    return {Load::unknown, "names this card by the number that another driver generation gives it"};
  if (target.suffix == Suffix::arch) return {Load::none, "runs only on capability {0}", built};
  if (target.suffix == Suffix::family && current_capability(built) / 10 != current_capability(card) / 10)
    return {Load::none, "runs only on the {1}.x family", current_capability(built)};
  if (built / 10 != card / 10 || built > card)
    return {Load::none, "runs only on {1}.x cards from {0}", built};
  if (is_tegra(built) || is_tegra(card))
    return {Load::unknown, "may be refused: Tegra is promised only its exact cubin, or PTX"};
  return {Load::native, "runs on later cards of its generation"};
}

Fit fit_of(const Image& image, int card) {
  if (image.kind == ImageKind::cubin) return fit_of_cubin(image.target, card);
  if (image.kind == ImageKind::unknown) return {Load::unknown, "is of a kind that kernfit cannot judge"};
  Fit fit = fit_of_ptx(image.target, card);
  if (image.kind == ImageKind::lto && fit.result != Load::none)
    return {Load::unknown, "runs only if the program links it first"};
  return fit;
}

std::optional<Version> isa_of(const Image& image) {
  if (image.kind != ImageKind::ptx) return std::nullopt;
  if (image.ptx_isa) return image.ptx_isa;
  const Toolkit* toolkit = image.toolkit ? find_toolkit(*image.toolkit) : nullptr;
  return toolkit ? std::optional(toolkit->ptx_isa) : std::nullopt;
}

// One thing that an image asks of the driver.
struct Demand {
  int driver;
  Obstacle obstacle;
  std::string why;
  bool exact = true;  // or else newer than the catalog, so that `driver` is only a lower bound
};

// The most basic first: a driver too old for the toolkit never gets to read its PTX.
llvm::SmallVector<Demand, 3> demands_of(const Image& image) {
  llvm::SmallVector<Demand, 3> demands;
  const Toolkit& newest = all_toolkits().back();
  if (image.toolkit) {
    demands.push_back({nearest_toolkit(*image.toolkit).min_driver, Obstacle::driver_too_old,
                       "is built with CUDA " + to_string(*image.toolkit),
                       image.toolkit->major <= newest.version.major});
  }
  if (image.zstd) demands.push_back({kFirstZstdDriver, Obstacle::driver_too_old, "is compressed with zstd"});
  if (const auto isa = isa_of(image)) {
    const Toolkit* writer = toolkit_for_ptx(*isa);
    demands.push_back({writer ? writer->driver : newest.driver + 1, Obstacle::ptx_too_new,
                       "has ISA version " + to_string(*isa), writer != nullptr});
  } else if (image.kind == ImageKind::ptx && image.toolkit && is_newer_than_catalog(*image.toolkit)) {
    demands.push_back({newest.driver + 1, Obstacle::ptx_too_new,
                       "is written by CUDA " + to_string(*image.toolkit), /*exact=*/false});
  }
  return demands;
}

std::optional<Verdict> driver_objection(const Image& image, int card, Version driver) {
  std::optional<Verdict> doubt;
  for (const Demand& demand : demands_of(image)) {
    const std::string subject = formatted("the {0} {1}", to_string(image), demand.why);
    if (driver.major >= demand.driver) {
      if (!demand.exact)
        doubt = {.result = Load::unknown, .reason = subject + ", which is newer than kernfit"};
    } else if (is_tegra(card)) {
      return Verdict{.result = Load::unknown,
                     .reason = subject + ", and a Tegra driver's number does not tell whether it takes that"};
    } else {
      return Verdict{Load::none, demand.obstacle,
                     formatted("{0}, which needs {1}, not {2}", subject,
                               demand.exact ? formatted("driver {0} or newer", demand.driver)
                                            : formatted("a driver newer than {0}", demand.driver - 1),
                               to_driver_string(driver))};
    }
  }
  return doubt;
}

// Among images that load, the driver takes the highest. Among those that do not, the one to report is that
// which the smallest driver update would let through.
auto rank(const Verdict& verdict) {
  const bool refused = verdict.result == Load::none;
  return std::tuple(verdict.result, verdict.obstacle == Obstacle::architecture,
                    refused ? verdict.driver_needed.value_or(0) : 0, -verdict.image->target.capability);
}

llvm::StringRef prefix_of(ImageKind kind) {
  if (kind == ImageKind::lto) return "lto_";
  return kind == ImageKind::ptx ? "compute_" : "sm_";
}

llvm::StringRef noun_of(ImageKind kind) {
  constexpr const char* kNouns[] = {"cubin", "PTX", "LTO-IR", "image"};
  return kNouns[static_cast<size_t>(kind)];
}

}  // namespace

Verdict loads(const Image& image, int capability, std::optional<Version> driver) {
  const Fit fit = fit_of(image, capability);
  Verdict verdict{.result = fit.result, .reason = fit.reason(image)};
  if (fit.result == Load::none) {
    verdict.obstacle = Obstacle::architecture;
  } else if (driver) {
    if (auto objection = driver_objection(image, capability, *driver)) verdict = std::move(*objection);
  }
  verdict.image = image;
  verdict.driver_needed = driver_needed(image);
  return verdict;
}

Verdict loads(llvm::ArrayRef<Image> images, int capability, std::optional<Version> driver) {
  std::optional<Verdict> best;
  for (const Image& image : images) {
    Verdict verdict = loads(image, capability, driver);
    if (!best || rank(verdict) < rank(*best)) best = std::move(verdict);
  }
  if (best && best->obstacle != Obstacle::architecture) return *best;
  return {Load::none, Obstacle::architecture,
          images.size() == 1 ? best->reason
                             : formatted("nothing loads on capability {0}: it holds {1}",
                                         capability_string(capability), describe(images))};
}

Load best_load(llvm::ArrayRef<Image> images, int capability) {
  Load best = Load::none;
  for (const Image& image : images) best = std::min(best, fit_of(image, capability).result);
  return best;
}

std::optional<int> driver_needed(const Image& image) {
  std::optional<int> needed;
  for (const Demand& demand : demands_of(image)) {
    if (!demand.exact) return std::nullopt;
    needed = std::max(needed.value_or(0), demand.driver);
  }
  return needed;
}

llvm::StringRef to_string(Load result) {
  constexpr const char* kNames[] = {"native", "jit", "unknown", "none"};
  return kNames[static_cast<size_t>(result)];
}

std::string to_string(const Image& image) {
  return formatted("{0} {1}", to_string(image.target, prefix_of(image.kind)), noun_of(image.kind));
}

std::string describe(llvm::ArrayRef<Image> images) {
  std::string text;
  for (const ImageKind kind : {ImageKind::cubin, ImageKind::ptx, ImageKind::lto, ImageKind::unknown}) {
    std::set<Target> targets;
    for (const Image& image : images)
      if (image.kind == kind) targets.insert(image.target);
    if (targets.empty()) continue;
    std::string noun = noun_of(kind).str();
    if (kind == ImageKind::cubin) noun = targets.size() == 1 ? "a cubin" : "cubins";
    if (kind == ImageKind::unknown) noun = "other code";
    text += formatted("{0}{1} for {2}", text.empty() ? "" : ", and ", noun,
                      join_targets(targets, prefix_of(kind)));
  }
  return text.empty() ? "no device code" : text;
}

}  // namespace kernfit::catalog
