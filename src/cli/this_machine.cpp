#include "cli/this_machine.h"

#include "base/error.h"
#include "catalog/toolkits.h"
#include "machine/devices.h"
#include "machine/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::cli {
namespace {

using catalog::Gpu;
using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;
using report::json_text;
using report::Report;

void add_driver(Report& report, const machine::NvidiaDriver& driver) {
  std::string text = driver.problem;
  report.fields["driver"] = driver.version ? Value(to_driver_string(*driver.version)) : nullptr;
  if (driver.version) {
    text = to_driver_string(*driver.version);
    const catalog::Toolkit* newest = catalog::toolkit_for_driver(*driver.version);
    const bool tegra = llvm::any_of(
        driver.gpus, [](const Gpu& gpu) { return catalog::is_tegra(gpu.capability.value_or(0)); });
    if (newest && !tegra)
      text += formatted(", which compiles the PTX of CUDA {0} and older", to_string(newest->version));
  }
  report.preface += row("Driver", text);
  if (driver.state == machine::NvidiaDriver::State::mismatched)
    report.findings.push_back(
        {.rule = report::Rule::driver_mismatch,
         .message = driver.problem,
         .notes = {
             {"reboot after a driver update; in a container, remove the driver libraries from the image"}}});
}

void add_toolkits(Report& report, llvm::ArrayRef<machine::InstalledToolkit> toolkits) {
  Array rows;
  for (const machine::InstalledToolkit& toolkit : toolkits) {
    report.preface += row("Toolkit", formatted("CUDA {0} in {1}{2}{3}", to_string(toolkit.version),
                                               toolkit.root, toolkit.nvcc.empty() ? " (no nvcc)" : "",
                                               toolkits.size() > 1 && rows.empty() ? " (the default)" : ""));
    rows.push_back(Object{{"version", to_string(toolkit.version)},
                          {"root", json_text(toolkit.root)},
                          {"nvcc", toolkit.nvcc.empty() ? nullptr : json_text(toolkit.nvcc)}});
  }
  if (toolkits.empty()) report.preface += row("Toolkit", "none found; set CUDA_HOME if one is installed");
  report.fields["toolkits"] = std::move(rows);
}

void add_opencl(Report& report, llvm::ArrayRef<machine::OpenClDevice> devices) {
  Array rows;
  for (const machine::OpenClDevice& device : devices) {
    report.preface +=
        row("OpenCL", formatted("{0} ({1}, {2} FP64)", device.gpu.name, device.is_gpu ? "a GPU" : "not a GPU",
                                *device.gpu.fp64 ? "with" : "without"));
    rows.push_back(Object{{"name", json_text(device.gpu.name)},
                          {"version", json_text(device.version)},
                          {"gpu", device.is_gpu},
                          {"fp64", device.gpu.fp64}});
  }
  if (devices.empty()) report.preface += row("OpenCL", "no device");
  report.fields["opencl_devices"] = std::move(rows);
}

}  // namespace

std::string row(llvm::StringRef label, llvm::StringRef text) {
  return formatted("  {0,-14} {1}\n", label, text);
}

void add_this_machine(Report& report, catalog::Platform& platform) {
  const machine::NvidiaDriver driver = machine::query_nvidia_driver();
  const auto devices = machine::query_opencl_devices();
  const auto toolkits = machine::find_installed_toolkits();
  platform.gpus = machine::cards_of(driver, devices);
  if (!platform.driver) platform.driver = driver.version;
  if (!platform.toolkit && !toolkits.empty()) platform.toolkit = toolkits.front().version;

  report.preface += "This machine\n" +
                    row("GPUs", platform.gpus.empty() ? "none found" : std::to_string(platform.gpus.size()));
  add_driver(report, driver);
  add_toolkits(report, toolkits);
  add_opencl(report, devices);
  report.preface += "\n";
  if (platform.gpus.empty()) report.summary += "For a card elsewhere, name it: kernfit gpu 'RTX 4090'\n";
}

}  // namespace kernfit::cli
