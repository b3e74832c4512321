#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/advice.h"
#include "catalog/toolkits.h"
#include "cli/command.h"
#include "machine/devices.h"

namespace kernfit::cli {
namespace {

using catalog::Version;

// Also as nvcc and package names write it: "V12.4.131", "cuda-12.4", "cu124".
llvm::Expected<Version> read_toolkit(llvm::StringRef given) {
  llvm::StringRef text = given.trim();
  const bool is_wheel_tag = !text.consume_front_insensitive("cuda") && text.consume_front_insensitive("cu");
  auto version = catalog::parse_version(text.ltrim(" -_vV"));
  if (!version) return failure("--toolkit: '{0}' is not a CUDA version, such as 12.4", given);
  if (is_wheel_tag && version->major >= 80) version = Version{version->major / 10, version->major % 10};
  version->patch = 0;

  constexpr int kMostMajorsAhead = 10;
  const auto toolkits = catalog::all_toolkits();
  const Version newest = toolkits.back().version;
  if (catalog::find_toolkit(*version) ||
      (*version > newest && version->major <= newest.major + kMostMajorsAhead))
    return *version;
  std::vector<std::string> siblings;
  for (const catalog::Toolkit& toolkit : toolkits)
    if (toolkit.version.major == version->major) siblings.push_back(to_string(toolkit.version));
  return failure("--toolkit: there is no CUDA {0}; {1}", text,
                 siblings.empty() ? formatted("kernfit knows {0} to {1}", to_string(toolkits.front().version),
                                              to_string(newest))
                                  : "that series has " + base::join_words(siblings));
}

llvm::Expected<Version> read_driver(llvm::StringRef given) {
  const auto version = catalog::parse_version(given.trim().ltrim("rR"));
  if (!version) return failure("--driver: '{0}' is not a driver version, such as 550 or 550.54.14", given);
  if (catalog::toolkit_for_driver(*version)) return *version;
  if (const catalog::Toolkit* toolkit = catalog::find_toolkit(*version))
    return failure("--driver: {0} is a CUDA version; the driver that came with it is {1}", given,
                   toolkit->driver);
  return failure("--driver: no CUDA driver is as old as {0}; give the \"Driver Version\" of nvidia-smi",
                 given);
}

llvm::Error add_native_cards(catalog::Platform& platform) {
  const machine::NvidiaDriver driver = machine::query_nvidia_driver();
  const auto gpus =
      driver.gpus.empty() ? machine::cards_of(driver, machine::query_opencl_devices()) : driver.gpus;
  if (gpus.empty())
    return failure(
        "--gpu native: this machine shows no GPU, as {0}. Name the card instead, as in --gpu 'RTX 4090'",
        driver.problem);
  llvm::append_range(platform.gpus, gpus);
  if (!platform.driver) platform.driver = driver.version;
  return llvm::Error::success();
}

llvm::Error add_card(catalog::Platform& platform, llvm::StringRef name) {
  if (name.trim().equals_insensitive("native")) return add_native_cards(platform);
  auto gpu = catalog::find_gpu(name);
  if (!gpu) return gpu.takeError();
  platform.gpus.push_back(std::move(*gpu));
  return llvm::Error::success();
}

void drop_repeats(std::vector<catalog::Gpu>& gpus) {
  std::set<std::string> seen;
  llvm::erase_if(gpus, [&](const catalog::Gpu& gpu) { return !seen.insert(gpu.name).second; });
}

}  // namespace

llvm::Expected<catalog::Platform> platform_of(const Arguments& arguments) {
  catalog::Platform platform;
  if (arguments.has("--toolkit"))
    if (auto error = read_toolkit(arguments.value("--toolkit")).moveInto(platform.toolkit)) return error;
  if (const std::string note = platform.toolkit ? catalog::newer_toolkit_note(*platform.toolkit) : "";
      !note.empty())
    llvm::errs() << "kernfit: " << note << ".\n";
  if (arguments.has("--driver"))
    if (auto error = read_driver(arguments.value("--driver")).moveInto(platform.driver)) return error;
  for (const std::string& name : arguments.values("--gpu"))
    if (auto error = add_card(platform, name)) return error;
  drop_repeats(platform.gpus);
  return platform;
}

}  // namespace kernfit::cli
