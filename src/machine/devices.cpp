// The constants and signatures here are those of nvml.h and CL/cl.h, which a build of kernfit does not need.

#include "machine/devices.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "machine/shared_library.h"

namespace kernfit::machine {
namespace {

using Handle = void*;

constexpr int kNvmlDriverNotLoaded = 9;
constexpr int kNvmlVersionMismatch = 18;
constexpr unsigned kNvmlTextBytes = 96;

constexpr uint64_t kClDeviceTypeGpu = 1 << 2;
constexpr uint64_t kClDeviceTypeAll = 0xFFFFFFFF;
constexpr unsigned kClDeviceType = 0x1000;
constexpr unsigned kClDeviceName = 0x102B;
constexpr unsigned kClDeviceVersion = 0x102F;
constexpr unsigned kClDeviceExtensions = 0x1030;
constexpr unsigned kClCapabilityMajorNv = 0x4000;
constexpr unsigned kClCapabilityMinorNv = 0x4001;

// What the driver says, completed from the catalog.
catalog::Gpu identify(const std::string& name, std::optional<int> capability) {
  const auto listed = llvm::expectedToOptional(catalog::find_gpu(name));
  catalog::Gpu gpu = listed.value_or(catalog::Gpu());
  if (capability && gpu.capability != capability) gpu = catalog::gpu_of_capability(*capability);
  if (!name.empty()) gpu.name = name;
  return gpu;
}

template <class... Arguments>
std::string nvml_text(const SharedLibrary& nvml, const char* function, Arguments... arguments) {
  std::array<char, kNvmlTextBytes + 1> text{};
  return nvml.call(function, arguments..., text.data(), kNvmlTextBytes) == 0 ? base::printable(text.data())
                                                                             : "";
}

std::vector<catalog::Gpu> nvml_cards(const SharedLibrary& nvml) {
  std::vector<catalog::Gpu> gpus;
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    Handle device = nullptr;
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) != 0) continue;  // not ours to use
    int major = 0;
    int minor = 0;
    const bool told = nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor) == 0;
    gpus.push_back(identify(nvml_text(nvml, "nvmlDeviceGetName", device),
                            told ? std::optional(major * 10 + minor) : std::nullopt));
  }
  return gpus;
}

// Calls a function whose last parameters are (capacity, handles, count).
template <class... Arguments>
std::vector<Handle> cl_handles(const SharedLibrary& opencl, const char* function, Arguments... arguments) {
  unsigned count = 0;
  if (opencl.call(function, arguments..., 0U, static_cast<Handle*>(nullptr), &count) != 0) return {};
  std::vector<Handle> handles(count);
  if (opencl.call(function, arguments..., count, handles.data(), &count) != 0) return {};
  return handles;
}

template <class Value>
Value cl_value(const SharedLibrary& opencl, Handle device, unsigned key) {
  Value value{};
  size_t size = 0;
  opencl.call("clGetDeviceInfo", device, key, sizeof value, static_cast<void*>(&value), &size);
  return value;
}

std::string cl_text(const SharedLibrary& opencl, Handle device, unsigned key) {
  size_t size = 0;
  opencl.call("clGetDeviceInfo", device, key, size_t{0}, static_cast<void*>(nullptr), &size);
  std::vector<char> text(size + 1);
  opencl.call("clGetDeviceInfo", device, key, size, static_cast<void*>(text.data()), &size);
  return base::printable(llvm::StringRef(text.data()).trim());
}

OpenClDevice read_cl_device(const SharedLibrary& opencl, Handle device) {
  const std::string extensions = cl_text(opencl, device, kClDeviceExtensions);
  const auto has = [&](llvm::StringRef name) {
    return llvm::is_contained(llvm::split(extensions, ' '), name);
  };
  std::optional<int> capability;
  if (has("cl_nv_device_attribute_query"))
    capability = cl_value<unsigned>(opencl, device, kClCapabilityMajorNv) * 10 +
                 cl_value<unsigned>(opencl, device, kClCapabilityMinorNv);
  OpenClDevice result{identify(cl_text(opencl, device, kClDeviceName), capability),
                      cl_text(opencl, device, kClDeviceVersion),
                      (cl_value<uint64_t>(opencl, device, kClDeviceType) & kClDeviceTypeGpu) != 0};
  result.gpu.fp64 = has("cl_khr_fp64") || has("cl_amd_fp64");
  if (!*result.gpu.fp64) result.gpu.fp64_ratio.reset();
  return result;
}

}  // namespace

NvidiaDriver query_nvidia_driver() {
  using State = NvidiaDriver::State;
  const SharedLibrary nvml("libnvidia-ml.so.1");
  if (!nvml) return {State::absent, "NVIDIA's driver is not installed (there is no libnvidia-ml.so.1)"};
  const int status = nvml.call("nvmlInit_v2");
  if (status == kNvmlDriverNotLoaded) return {State::failing, "NVIDIA's kernel module is not loaded"};
  if (status == kNvmlVersionMismatch)
    return {State::mismatched, "NVIDIA's kernel module and its libraries are of different versions"};
  if (status != 0)
    return {State::failing, formatted("NVIDIA's driver does not start (NVML error {0})", status)};

  NvidiaDriver driver{.state = State::working,
                      .version = catalog::parse_version(nvml_text(nvml, "nvmlSystemGetDriverVersion")),
                      .gpus = nvml_cards(nvml)};
  if (driver.gpus.empty()) driver.problem = "NVIDIA's driver shows no card to this process";
  nvml.call("nvmlShutdown");
  return driver;
}

std::vector<OpenClDevice> query_opencl_devices() {
  const SharedLibrary opencl("libOpenCL.so.1");
  std::vector<OpenClDevice> devices;
  for (Handle platform : cl_handles(opencl, "clGetPlatformIDs"))
    for (Handle device : cl_handles(opencl, "clGetDeviceIDs", platform, kClDeviceTypeAll))
      devices.push_back(read_cl_device(opencl, device));
  return devices;
}

std::vector<catalog::Gpu> cards_of(const NvidiaDriver& driver, const std::vector<OpenClDevice>& devices) {
  std::vector<catalog::Gpu> gpus = driver.gpus;
  for (const OpenClDevice& device : devices)
    if (device.is_gpu && (!device.gpu.capability || driver.gpus.empty())) gpus.push_back(device.gpu);
  return gpus;
}

}  // namespace kernfit::machine
