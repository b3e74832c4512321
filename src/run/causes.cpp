#include "run/causes.h"

#include "base/error.h"
#include "base/files.h"
#include "binary/findings.h"
#include "binary/scan.h"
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
  kLaunchFailed = 719,
  kCooperativeTooLarge = 720,
  kDriverMismatch = 803,
};

bool concerns_loading(int error) {
  return llvm::is_contained({kInvalidDeviceFunction, kInvalidImage, kNoImage, kInvalidPtx, kPtxTooNew,
                             kInvalidSource, kInvalidHandle, kNotFound},
                            error);
}

std::string triple(const uint32_t (&sizes)[3]) {
  return formatted("({0}, {1}, {2})", sizes[0], sizes[1], sizes[2]);
}

// The limits of every card from capability 3.0 on.
std::optional<std::string> fault_of(const Shape& shape) {
  constexpr uint32_t kMostThreads = 1024;
  constexpr uint32_t kMostThreadsInZ = 64;
  constexpr uint32_t kMostBlocksInYOrZ = 65535;
  constexpr uint64_t kSharedBytesWithoutAsking = 48 << 10;
  if (llvm::is_contained(shape.grid, 0U) || llvm::is_contained(shape.block, 0U))
    return "a size of 0 is an error: skip the launch when there is no work, and round the number of blocks "
           "up";
  if (1.0 * shape.block[0] * shape.block[1] * shape.block[2] > kMostThreads ||
      shape.block[2] > kMostThreadsInZ)
    return "a block has at most 1024 threads, and 64 in z; the grid comes first in <<<grid, block>>>";
  if (shape.grid[0] > INT32_MAX || shape.grid[1] > kMostBlocksInYOrZ || shape.grid[2] > kMostBlocksInYOrZ)
    return "a grid has at most 2147483647 blocks in x, and 65535 in y and z";
  if (shape.shared_bytes > kSharedBytesWithoutAsking)
    return "more than 48 KiB of shared memory must be asked for with "
           "cudaFuncAttributeMaxDynamicSharedMemorySize, "
           "and must fit the card";
  return std::nullopt;
}

Cause from_shape(const FailedCall& call) {
  const Shape& shape = *call.shape;
  Cause cause{.notes = {formatted("it asked for a grid of {0}, blocks of {1} and {2} bytes of shared memory",
                                  triple(shape.grid), triple(shape.block), shape.shared_bytes)}};
  if (call.error == kOutOfResources)
    cause.notes.emplace_back(
        "the block needs more registers than the card has: use fewer threads, or __launch_bounds__");
  else if (call.error == kCooperativeTooLarge)
    cause.notes.emplace_back("all blocks of a cooperative launch must fit on the card at once");
  else if (const auto fault = fault_of(shape))
    cause.notes.push_back(*fault);
  return cause;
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
    case kInvalidValue:
    case kInvalidConfiguration:
    case kOutOfResources:
    case kCooperativeTooLarge:
      return call.shape ? from_shape(call) : Cause();
    default:
      if (call.error < kIllegalAddress || call.error > kLaunchFailed) return {};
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
  const std::string& file = call.call == Call::load    ? call.image
                            : call.stub.module.empty() ? located.module
                                                       : call.stub.module;
  if (!call.gpu.capability || file.empty() || call.call == Call::driver_launch) return std::nullopt;
  const std::vector<Refusal>& refusals = refusals_in(file, call);
  for (const Refusal& refusal : refusals)
    if (std::ranges::binary_search(refusal.kernels, call.kernel)) return refusal.cause;
  // Without the kernel's name, only a file with one reason to fail tells the reason.
  const bool is_certain = call.call == Call::load || call.error == kNoImage || call.error == kPtxTooNew;
  return refusals.size() == 1 && is_certain ? std::optional(refusals[0].cause) : std::nullopt;
}

Cause Causes::of(const LocatedCall& located) {
  if (concerns_loading(located.call.error))
    if (auto cause = from_code(located)) return *cause;
  return from_error(located.call);
}

}  // namespace kernfit::run
