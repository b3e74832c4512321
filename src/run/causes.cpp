#include "run/causes.h"

#include "base/error.h"
#include "base/files.h"
#include "binary/findings.h"
#include "binary/launch_limits.h"
#include "binary/scan.h"
#include "catalog/cures.h"
#include "catalog/limits.h"
#include "report/rule_ids.h"

namespace kernfit::run {
namespace {

using report::Rule;

// The runtime and the driver share these numbers.
enum Error {
  kInvalidValue = 1,
  kUnloading = 4,
  kInvalidConfiguration = 9,
  kInsufficientDriver = 35,
  kNeedsNewerDriver = 36,
  kInvalidDeviceFunction = 98,
  kInvalidImage = 200,
  kNoImage = 209,
  kInvalidPtx = 218,
  kPtxTooNew = 222,
  kJitDisabled = 223,
  kInvalidSource = 300,
  kInvalidHandle = 400,
  kNotFound = 500,
  kIllegalAddress = 700,
  kOutOfResources = 701,
  kTimeout = 702,
  kContextDestroyed = 709,
  kAssertion = 710,
  kStackError = 714,
  kLaunchFailed = 719,
  kCooperativeTooLarge = 720,
  kDriverMismatch = 803,
};

bool concerns_loading(int error) {
  return llvm::is_contained({kInvalidDeviceFunction, kInvalidImage, kNoImage, kInvalidPtx, kPtxTooNew,
                             kInvalidSource, kInvalidHandle, kNotFound},
                            error);
}

bool concerns_limits(int error) {
  return llvm::is_contained({kInvalidValue, kInvalidConfiguration, kOutOfResources, kCooperativeTooLarge},
                            error);
}

bool is_crash(int error) {
  return llvm::is_contained({kIllegalAddress, kTimeout, kAssertion}, error) ||
         (error >= kStackError && error <= kLaunchFailed);
}

std::string triple(const uint32_t (&sizes)[3]) {
  return formatted("({0}, {1}, {2})", sizes[0], sizes[1], sizes[2]);
}

catalog::Dim3 dimensions(const uint32_t (&sizes)[3]) { return {sizes[0], sizes[1], sizes[2]}; }

Cause of_block(const Shape& shape, const KernelAttributes& kernel, const catalog::DeviceLimits& card) {
  const int by_registers = catalog::largest_block(card, kernel.registers);
  if (kernel.largest_block < by_registers)
    return {Rule::launch_too_large,
            {formatted("the kernel's __launch_bounds__ allow at most {0} threads in a block",
                       kernel.largest_block),
             formatted("launch it with at most {0}, or raise the bound", kernel.largest_block)}};
  return {Rule::launch_too_large,
          {formatted("the kernel uses {0} registers for each thread, so a block can have at most {1} threads",
                     kernel.registers, kernel.largest_block),
           formatted("launch it with at most {0}, or mark it __launch_bounds__({1}), so that the compiler "
                     "uses fewer registers",
                     kernel.largest_block, shape.block[0] * shape.block[1] * shape.block[2])}};
}

// Where the kernel's attributes come from its binary, what it has opted in to is not known and taken to be
// nothing.
Cause of_shared_memory(const Shape& shape, const KernelAttributes& kernel,
                       const catalog::DeviceLimits& card) {
  const auto dynamic = static_cast<int64_t>(std::min<uint64_t>(shape.shared_bytes, INT64_MAX / 2));
  const int64_t total = kernel.static_shared + dynamic;
  const int64_t most = std::max(card.shared_opt_in, card.shared_per_block);
  const std::string needs =
      formatted("a block needs {0} of shared memory{1}", catalog::shared_size_text(total),
                kernel.static_shared > 0
                    ? formatted(", {0} of it static", catalog::shared_size_text(kernel.static_shared))
                    : "");
  if (total > most)
    return {Rule::shared_memory_limit,
            {formatted("{0}, and this card gives at most {1}", needs, catalog::shared_size_text(most)),
             "use smaller tiles or blocks; " + catalog::cards_with_shared(total)}};
  return {Rule::shared_memory_limit,
          {needs + ", and a kernel gets more than 48 KiB only by opting in to as much",
           "before the launch, call " + catalog::opt_in_call("kernel", std::to_string(dynamic))}};
}

Cause of_limit(const FailedCall& call, std::optional<KernelAttributes> kernel) {
  const Shape& shape = *call.shape;
  if (call.error == kCooperativeTooLarge)
    return {Rule::launch_too_large, catalog::cures_for("cooperative-too-large")};
  if (llvm::is_contained(shape.grid, 0U) || llvm::is_contained(shape.block, 0U))
    return {.notes = {"a size of 0 is an error: skip the launch when there is no work, and round the number "
                      "of blocks up"}};
  const catalog::DeviceLimits* card = catalog::limits_of(call.gpu.capability.value_or(0));
  if (!card) return {};
  const auto clamped = [](catalog::Dim3 sizes) {
    for (int64_t& size : sizes) size = std::min<int64_t>(size, 1 << 20);
    return sizes;
  };
  if (const auto why = catalog::oversized_block(clamped(dimensions(shape.block)), *card))
    return {Rule::launch_too_large,
            {"that is " + *why,
             "use smaller blocks and more of them; the grid comes first in <<<grid, block>>>"}};
  if (const auto why = catalog::oversized_grid(dimensions(shape.grid), *card))
    return {Rule::launch_too_large,
            {"that is " + *why, "put the large dimension in x, or let each block loop over several tiles"}};
  if (kernel && std::cmp_greater(shape.block[0] * shape.block[1] * shape.block[2], kernel->largest_block))
    return of_block(shape, *kernel, *card);
  if (call.error == kOutOfResources)
    return {Rule::launch_too_large, catalog::cures_for("too-many-resources")};
  if (!kernel) kernel = {.dynamic_shared = static_cast<int32_t>(card->shared_per_block)};
  return std::cmp_greater(shape.shared_bytes, kernel->dynamic_shared)
             ? of_shared_memory(shape, *kernel, *card)
             : Cause();
}

Cause from_shape(const FailedCall& call, const std::optional<KernelAttributes>& kernel) {
  const Shape& shape = *call.shape;
  Cause cause = of_limit(call, kernel);
  cause.notes.insert(
      cause.notes.begin(),
      formatted("it asked for a grid of {0}, blocks of {1} and {2} bytes of dynamic shared memory",
                triple(shape.grid), triple(shape.block), shape.shared_bytes));
  return cause;
}

// The file that holds the kernel's code; empty if it is not known.
std::string file_of(const LocatedCall& located) {
  const FailedCall& call = located.call;
  if (!call.gpu.capability || call.call == Call::driver_launch) return "";
  return call.call == Call::load ? call.image : call.stub.module.empty() ? located.module : call.stub.module;
}

Cause from_error(const FailedCall& call) {
  switch (call.error) {
    case kNoImage:
    case kPtxTooNew: {
      const auto obstacle =
          call.error == kNoImage ? catalog::Obstacle::architecture : catalog::Obstacle::ptx_too_new;
      Cause cause{binary::rule_for(obstacle)};
      if (call.gpu.capability)
        cause.notes = {"this card is " + describe(call.gpu),
                       binary::cure_for({.obstacle = obstacle}, *call.gpu.capability, {})};
      return cause;
    }
    case kInsufficientDriver:
    case kNeedsNewerDriver:
      return {Rule::driver_too_old, {"update the driver, or build with an older toolkit"}};
    case kDriverMismatch:
      return {Rule::driver_mismatch,
              {"the driver's library and kernel module differ: reboot, or reinstall the driver"}};
    case kJitDisabled:
      return {Rule::gpu_not_covered,
              {"only PTX fits this card, and CUDA_DISABLE_PTX_JIT forbids compiling it"}};
    case kUnloading:
      return {.notes = {"the program was already exiting, and the runtime had shut down"}};
    case kInvalidHandle:
      return {.notes = {"the kernel, stream or graph is null, destroyed, or of another card"}};
    case kContextDestroyed:
      return {.notes = {"the context was destroyed before this call, by cuCtxDestroy or cudaDeviceReset"}};
    default:
      if (!is_crash(call.error)) return {};
      return {
          .notes = {
              "an earlier kernel crashed, and every call after it fails; compute-sanitizer finds the line"}};
  }
}

}  // namespace

std::string describe_error(const FailedCall& call) {
  llvm::StringRef text = call.error_text;
  // The driver has no words for the errors that only the runtime gives.
  if (call.error == kInvalidConfiguration) text = "invalid configuration argument";
  if (call.error == kInvalidDeviceFunction) text = "invalid device function";
  return text.empty() ? formatted("error {0}", call.error) : formatted("{0} (error {1})", text, call.error);
}

const std::vector<Causes::Refusal>& Causes::refusals_in(const std::string& file, const FailedCall& call) {
  const int capability = *call.gpu.capability;
  const auto [known, is_new] = refusals_.try_emplace({file, capability});
  std::vector<Refusal>& refusals = known->second;
  if (!is_new) return refusals;
  const std::string subject = call.call == Call::load ? "the image" : base::display_path(file);
  const binary::Request request{.platform = {{call.gpu}, {}, call.driver}, .all_names = true};
  binary::scan_path(file, request, [&](const binary::Binary& binary) {
    const binary::Inventory inventory = take_inventory(binary, /*strict=*/true);
    for (const binary::Miss& miss : judge(inventory, capability, call.driver).misses) {
      Refusal& refusal = refusals.emplace_back();
      for (const llvm::StringRef symbol : affected_kernels(miss).symbols)
        refusal.kernels.push_back(symbol.str());
      refusal.cause = {
          binary::rule_for(miss.verdict.obstacle),
          {formatted("{0} holds {1}{2}; this card is {3}", subject, catalog::describe(miss.group->images),
                     inventory.groups.size() > 1 ? " for this code" : "", describe(call.gpu))}};
      if (miss.verdict.image || miss.group->images.size() == 1)
        refusal.cause.notes.push_back(miss.verdict.reason);
      refusal.cause.notes.push_back(binary::cure_for(miss.verdict, capability, toolkit_));
      for (const catalog::Image& image : miss.group->images)
        if (!llvm::is_contained(refusal.cause.targets, image.target))
          refusal.cause.targets.push_back(image.target);
    }
  });
  return refusals;
}

std::optional<Cause> Causes::from_code(const LocatedCall& located) {
  const FailedCall& call = located.call;
  const std::string file = file_of(located);
  if (file.empty()) return std::nullopt;
  const std::vector<Refusal>& refusals = refusals_in(file, call);
  for (const Refusal& refusal : refusals)
    if (std::ranges::binary_search(refusal.kernels, call.kernel)) return refusal.cause;
  // Without the kernel's name, only a file with one reason to fail tells the reason.
  const bool is_certain = call.call == Call::load || call.error == kNoImage || call.error == kPtxTooNew;
  return refusals.size() == 1 && is_certain ? std::optional(refusals[0].cause) : std::nullopt;
}

std::optional<KernelAttributes> Causes::attributes_of(const LocatedCall& located) {
  const FailedCall& call = located.call;
  const std::string file = file_of(located);
  if (call.attributes || file.empty() || call.kernel.empty()) return call.attributes;
  const auto [known, is_new] = attributes_.try_emplace({file, *call.gpu.capability});
  llvm::StringMap<KernelAttributes>& kernels = known->second;
  if (is_new)
    binary::scan_path(file, {.platform = {{call.gpu}}, .resources = true}, [&](const binary::Binary& binary) {
      for (const auto& [kernel, limits] : loaded_kernels(binary, call.gpu.capability)) {
        if (!limits) continue;
        const auto shared = static_cast<int32_t>(kernel->resources->shared_bytes);
        kernels[kernel->symbol] = {
            static_cast<int32_t>(kernel->resources->registers), limits->largest_block, shared,
            static_cast<int32_t>(std::max<int64_t>(0, catalog::kSharedWithoutOptIn - shared))};
      }
    });
  const auto found = kernels.find(call.kernel);
  return found == kernels.end() ? std::nullopt : std::optional(found->second);
}

Cause Causes::of(const LocatedCall& located) {
  if (concerns_limits(located.call.error) && located.call.shape)
    return from_shape(located.call, attributes_of(located));
  if (concerns_loading(located.call.error))
    if (auto cause = from_code(located)) return *cause;
  return from_error(located.call);
}

}  // namespace kernfit::run
