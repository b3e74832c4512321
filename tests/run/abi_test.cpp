#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>

#include "base/error.h"
#include "machine/toolkits.h"
#include "run/injected/cuda_abi.h"
#include "support/workspace.h"

namespace kernfit::run {
namespace {

constexpr const char* kChecks = R"(#include <cupti.h>
#include "run/injected/cuda_abi.h"
using namespace kernfit::run::abi;
#define SAME(ours, field, theirs, name) static_assert(offsetof(ours, field) == offsetof(theirs, name));
#define EQUAL(ours, theirs) static_assert(long(ours) == long(theirs));
EQUAL(kDriver, CUPTI_CB_DOMAIN_DRIVER_API) EQUAL(kRuntime, CUPTI_CB_DOMAIN_RUNTIME_API)
EQUAL(kEnter, CUPTI_API_ENTER) EQUAL(kExit, CUPTI_API_EXIT)
EQUAL(kMultipleSubscribers, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
EQUAL(kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
EQUAL(kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
EQUAL(kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE) EQUAL(kPointerDevice, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
EQUAL(kDeviceMemory, CU_MEMORYTYPE_DEVICE) EQUAL(kNonBlockingStream, CU_STREAM_NON_BLOCKING)
EQUAL(kFunctionMaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) EQUAL(kFunctionRegisters, CU_FUNC_ATTRIBUTE_NUM_REGS)
EQUAL(kFunctionSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
EQUAL(kFunctionMaxDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
EQUAL(kInvalidValue, CUDA_ERROR_INVALID_VALUE) EQUAL(kOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
EQUAL(kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED)
SAME(CallbackData, function, CUpti_CallbackData, functionName)
SAME(CallbackData, parameters, CUpti_CallbackData, functionParams)
SAME(CallbackData, result, CUpti_CallbackData, functionReturnValue)
SAME(CallbackData, symbol, CUpti_CallbackData, symbolName)
SAME(RuntimeLaunch, block, cudaLaunchKernel_v7000_params, blockDim)
SAME(RuntimeLaunch, shared_bytes, cudaLaunchKernel_v7000_params, sharedMem)
SAME(RuntimeLaunch, shared_bytes, cudaLaunchCooperativeKernel_v9000_params, sharedMem)
SAME(DriverLaunch, block, cuLaunchKernel_params, blockDimX)
SAME(DriverLaunch, shared_bytes, cuLaunchKernel_params, sharedMemBytes)
SAME(DriverLaunch, shared_bytes, CUDA_KERNEL_NODE_PARAMS, sharedMemBytes)
SAME(DriverLaunch, shared_bytes, cudaKernelNodeParams, sharedMemBytes)
SAME(LaunchConfiguration, shared_bytes, CUlaunchConfig, sharedMemBytes)
SAME(LaunchConfiguration, shared_bytes, cudaLaunchConfig_t, dynamicSmemBytes)
SAME(ConfiguredLaunch, kernel, cuLaunchKernelEx_params, f)
SAME(ConfiguredLaunch, kernel, cudaLaunchKernelExC_v11060_params, func)
SAME(AddKernelNode, launch, cuGraphAddKernelNode_v2_params, nodeParams)
SAME(AddKernelNode, launch, cudaGraphAddKernelNode_v10000_params, pNodeParams)
SAME(Load, image, cuModuleLoad_params, fname) SAME(Load, image, cuLibraryLoadData_params, code)
SAME(LookUp, name, cuLibraryGetKernel_params, name)
SAME(Allocate, bytes, cuMemAlloc_v2_params, bytesize) SAME(Allocate, bytes, cuMemAllocManaged_params, bytesize)
SAME(AllocatePitched, pitch, cuMemAllocPitch_v2_params, pPitch)
SAME(AllocatePitched, height, cuMemAllocPitch_v2_params, Height)
SAME(AllocateOnStream, stream, cuMemAllocAsync_params, hStream)
SAME(AllocateFromPool, stream, cuMemAllocFromPoolAsync_params, hStream)
)";

TEST(Abi, AgreesWithTheToolkitsHeaders) {
  const auto toolkit = machine::find_installed_toolkit();
  if (!toolkit || toolkit->version.major < 13 ||
      !llvm::sys::fs::exists(toolkit->include_dirs[0] + "/cupti.h"))
    GTEST_SKIP() << "needs the CUPTI headers of CUDA 13";
  std::string source = kChecks;
  for (const abi::Hook& hook : abi::kHooks)
    source += formatted("EQUAL({0}, CUPTI_{1}_TRACE_CBID_{2})\n", hook.id,
                        hook.domain == abi::kDriver ? "DRIVER" : "RUNTIME", hook.name);
  const test::Workspace workspace;
  workspace.write("check.cpp", source);
  const test::Outcome outcome = workspace.run(formatted("c++ -std=c++20 -fsyntax-only -I{0} -I{1} check.cpp",
                                                        test::shell_word(toolkit->include_dirs[0]),
                                                        test::shell_word(test::source_path("src"))));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace kernfit::run
