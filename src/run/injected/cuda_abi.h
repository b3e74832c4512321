#pragma once

// The little of CUPTI's and the driver's binary interface that the injection library uses, so that it builds
// without a toolkit. NVIDIA only ever adds to it. tests/run checks every number and layout against the real
// headers.

#include <cstddef>
#include <cstdint>

namespace kernfit::run::abi {

using Handle = void*;

enum Domain : uint32_t { kDriver = 1, kRuntime = 2 };
enum Site : uint32_t { kEnter = 0, kExit = 1 };

// CUpti_CallbackData.
struct CallbackData {
  Site site;
  const char* function;
  const void* parameters;
  const int* result;
  const char* symbol;
  Handle context;
};

using Callback = void (*)(void* user, Domain domain, uint32_t id, const CallbackData* data);

inline constexpr int kMultipleSubscribers = 39;
inline constexpr int kCapabilityMajor = 75;
inline constexpr int kCapabilityMinor = 76;
inline constexpr int kFunctionMaxThreads = 0;
inline constexpr int kFunctionSharedBytes = 1;
inline constexpr int kFunctionRegisters = 4;
inline constexpr int kFunctionMaxDynamicShared = 8;
inline constexpr int kInvalidValue = 1;
inline constexpr int kOutOfResources = 701;
inline constexpr int kPointerMemoryType = 2;
inline constexpr int kPointerDevice = 9;
inline constexpr unsigned kDeviceMemory = 2;
inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr int kRelaxedCapture = 2;
inline constexpr uintptr_t kPerThreadStream = 2;

// The leading parameters of the calls that are watched.

struct RuntimeLaunch {
  const void* kernel;
  uint32_t grid[3];
  uint32_t block[3];
  void** arguments;
  size_t shared_bytes;
};

struct DriverLaunch {
  const void* kernel;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
};

// The runtime's configuration has 64 bits for the shared bytes, of which these are the low half.
struct LaunchConfiguration {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
};

struct ConfiguredLaunch {
  const LaunchConfiguration* configuration;
  const void* kernel;
};

struct AddKernelNode {
  Handle* node;
  Handle graph;
  const Handle* dependencies;
  size_t dependency_count;
  const DriverLaunch* launch;  // the runtime's has its shared bytes in the same place
};

struct Load {
  Handle* module;
  const char* image;  // or the name of its file
};

struct LookUp {
  Handle* kernel;
  Handle library;
  const char* name;
};

struct Allocate {
  uint64_t* pointer;
  size_t bytes;
};

struct AllocatePitched {
  uint64_t* pointer;
  size_t* pitch;
  size_t width;
  size_t height;
};

struct AllocateOnStream {
  uint64_t* pointer;
  size_t bytes;
  Handle stream;
};

struct AllocateFromPool {
  uint64_t* pointer;
  size_t bytes;
  Handle pool;
  Handle stream;
};

enum class Role : uint8_t {
  none,
  launch,
  configured_launch,
  add_kernel_node,
  graph_launch,
  load_image,
  load_file,
  look_up,
  hand_out_kernel,
  allocate,
  allocate_managed,
  allocate_pitched,
  allocate_on_stream,
  allocate_from_pool,
  fetch_error,
  describe_error,
};

struct Hook {
  Domain domain;
  uint32_t id;
  const char* name;  // as in CUPTI's list of callback IDs
  Role role;
};

inline constexpr Hook kHooks[] = {
    {kRuntime, 211, "cudaLaunchKernel_v7000", Role::launch},
    {kRuntime, 214, "cudaLaunchKernel_ptsz_v7000", Role::launch},
    {kRuntime, 505, "__cudaLaunchKernel_v13000", Role::launch},
    {kRuntime, 506, "__cudaLaunchKernel_ptsz_v13000", Role::launch},
    {kRuntime, 269, "cudaLaunchCooperativeKernel_v9000", Role::launch},
    {kRuntime, 270, "cudaLaunchCooperativeKernel_ptsz_v9000", Role::launch},
    {kRuntime, 430, "cudaLaunchKernelExC_v11060", Role::configured_launch},
    {kRuntime, 431, "cudaLaunchKernelExC_ptsz_v11060", Role::configured_launch},
    {kRuntime, 289, "cudaGraphAddKernelNode_v10000", Role::add_kernel_node},
    {kRuntime, 311, "cudaGraphLaunch_v10000", Role::graph_launch},
    {kRuntime, 312, "cudaGraphLaunch_ptsz_v10000", Role::graph_launch},
    {kRuntime, 336, "cudaGetFuncBySymbol_v11000", Role::hand_out_kernel},
    {kRuntime, 439, "cudaGetKernel_v12000", Role::hand_out_kernel},
    {kRuntime, 10, "cudaGetLastError_v3020", Role::fetch_error},
    {kRuntime, 11, "cudaPeekAtLastError_v3020", Role::fetch_error},
    {kRuntime, 12, "cudaGetErrorString_v3020", Role::describe_error},
    {kRuntime, 209, "cudaGetErrorName_v6050", Role::describe_error},
    {kDriver, 307, "cuLaunchKernel", Role::launch},
    {kDriver, 442, "cuLaunchKernel_ptsz", Role::launch},
    {kDriver, 477, "cuLaunchCooperativeKernel", Role::launch},
    {kDriver, 478, "cuLaunchCooperativeKernel_ptsz", Role::launch},
    {kDriver, 652, "cuLaunchKernelEx", Role::configured_launch},
    {kDriver, 653, "cuLaunchKernelEx_ptsz", Role::configured_launch},
    {kDriver, 502, "cuGraphAddKernelNode", Role::add_kernel_node},
    {kDriver, 689, "cuGraphAddKernelNode_v2", Role::add_kernel_node},
    {kDriver, 514, "cuGraphLaunch", Role::graph_launch},
    {kDriver, 515, "cuGraphLaunch_ptsz", Role::graph_launch},
    {kDriver, 18, "cuModuleLoad", Role::load_file},
    {kDriver, 19, "cuModuleLoadData", Role::load_image},
    {kDriver, 20, "cuModuleLoadDataEx", Role::load_image},
    {kDriver, 21, "cuModuleLoadFatBinary", Role::load_image},
    {kDriver, 678, "cuLibraryLoadData", Role::load_image},
    {kDriver, 679, "cuLibraryLoadFromFile", Role::load_file},
    {kDriver, 681, "cuLibraryGetKernel", Role::look_up},
    {kDriver, 243, "cuMemAlloc_v2", Role::allocate},
    {kDriver, 371, "cuMemAllocManaged", Role::allocate_managed},
    {kDriver, 244, "cuMemAllocPitch_v2", Role::allocate_pitched},
    {kDriver, 598, "cuMemAllocAsync", Role::allocate_on_stream},
    {kDriver, 599, "cuMemAllocAsync_ptsz", Role::allocate_on_stream},
    {kDriver, 611, "cuMemAllocFromPoolAsync", Role::allocate_from_pool},
    {kDriver, 612, "cuMemAllocFromPoolAsync_ptsz", Role::allocate_from_pool},
    {kDriver, 372, "cuGetErrorString", Role::describe_error},
    {kDriver, 373, "cuGetErrorName", Role::describe_error},
};

}  // namespace kernfit::run::abi
