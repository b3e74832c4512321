#pragma once

#include <stddef.h>

#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)

typedef enum cudaError {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInitializationError,
  cudaErrorInvalidConfiguration,
  cudaErrorInsufficientDriver,
  cudaErrorInvalidDeviceFunction,
  cudaErrorNoDevice,
  cudaErrorInvalidDevice,
  cudaErrorNoKernelImageForDevice,
  cudaErrorNotReady,
  cudaErrorLaunchFailure,
  cudaErrorPeerAccessAlreadyEnabled,
  cudaErrorNotSupported,
  cudaErrorUnknown
} cudaError_t;
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1 };
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize,
  cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaComputeMode {
  cudaComputeModeDefault,
  cudaComputeModeExclusive,
  cudaComputeModeProhibited,
  cudaComputeModeExclusiveProcess
};
enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte
};
enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed
};
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly,
  cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseSetAccessedBy
};
enum cudaMemLocationType { cudaMemLocationTypeDevice, cudaMemLocationTypeHost };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaDeviceAttr : int {
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
  cudaDevAttrWarpSize,
  cudaDevAttrClockRate,
  cudaDevAttrMemoryClockRate,
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrComputeMode,
  cudaDevAttrIntegrated,
  cudaDevAttrCooperativeLaunch,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrGlobalMemoryBusWidth,
  cudaDevAttrL2CacheSize,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor
};
enum {
  cudaStreamDefault,
  cudaStreamNonBlocking,
  cudaEventDefault,
  cudaEventBlockingSync,
  cudaEventDisableTiming,
  cudaHostAllocDefault,
  cudaHostAllocPortable,
  cudaHostAllocMapped,
  cudaHostAllocWriteCombined,
  cudaHostRegisterDefault,
  cudaHostRegisterPortable,
  cudaHostRegisterMapped,
  cudaDeviceScheduleBlockingSync,
  cudaDeviceScheduleSpin,
  cudaDeviceScheduleYield,
  cudaMemAttachGlobal,
  cudaMemAttachHost,
  cudaDeviceMapHost,
  cudaCpuDeviceId
};

#define CUDART_CB

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct cudaArray* cudaArray_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
#define cudaStreamPerThread ((cudaStream_t)2)

struct cudaDeviceProp {
  char name[256];
  size_t totalConstMem;  // see nvcc.h
  size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, memPitch,
      textureAlignment;
  int major, minor, warpSize, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock,
      maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3], multiProcessorCount, l2CacheSize,
      memoryBusWidth, integrated, canMapHostMemory, concurrentKernels, asyncEngineCount, unifiedAddressing,
      managedMemory, cooperativeLaunch, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, maxTexture1D,
      maxTexture2D[2], maxTexture3D[3];
};

struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};
struct cudaMemLocation {
  cudaMemLocationType type;
  int id;
};
cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned int, cudaStream_t = 0);
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation);

// No rule reads the arguments of these.
cudaError_t cudaMalloc(...), cudaMallocHost(...), cudaMallocManaged(...), cudaMallocPitch(...),
    cudaMallocAsync(...), cudaHostAlloc(...), cudaHostRegister(...), cudaHostUnregister(...),
    cudaHostGetDevicePointer(...), cudaFree(...), cudaFreeHost(...), cudaFreeAsync(...), cudaMemGetInfo(...),
    cudaMemcpy(...), cudaMemcpyAsync(...), cudaMemcpy2D(...), cudaMemcpy2DAsync(...), cudaMemcpyPeer(...),
    cudaMemcpyToSymbol(...), cudaMemcpyToSymbolAsync(...), cudaMemcpyFromSymbol(...),
    cudaGetSymbolAddress(...), cudaMemset(...), cudaMemsetAsync(...), cudaGetDevice(...), cudaSetDevice(...),
    cudaSetDeviceFlags(...), cudaGetDeviceCount(...), cudaGetDeviceProperties(...),
    cudaDeviceGetAttribute(...), cudaDeviceSetLimit(...), cudaDeviceSetCacheConfig(...),
    cudaDeviceCanAccessPeer(...), cudaDeviceEnablePeerAccess(...), cudaDriverGetVersion(...),
    cudaRuntimeGetVersion(...), cudaStreamCreate(...), cudaStreamCreateWithFlags(...), cudaStreamDestroy(...),
    cudaStreamSynchronize(...), cudaStreamQuery(...), cudaStreamWaitEvent(...), cudaEventCreate(...),
    cudaEventCreateWithFlags(...), cudaEventRecord(...), cudaEventSynchronize(...), cudaEventQuery(...),
    cudaEventElapsedTime(...), cudaEventDestroy(...), cudaFuncSetCacheConfig(...), cudaFuncSetAttribute(...),
    cudaLaunchKernel(...), cudaLaunchCooperativeKernel(...), cudaOccupancyMaxPotentialBlockSize(...),
    cudaMemset2D(...), cudaMemset2DAsync(...), cudaMemcpyPeerAsync(...), cudaMemcpyFromSymbolAsync(...),
    cudaDeviceDisablePeerAccess(...), cudaDeviceGetLimit(...), cudaDeviceGetSharedMemConfig(...),
    cudaDeviceSetSharedMemConfig(...), cudaFuncGetAttributes(...), cudaStreamAddCallback(...),
    cudaStreamCreateWithPriority(...), cudaDeviceGetStreamPriorityRange(...), cudaLaunchHostFunc(...),
    cudaStreamBeginCapture(...), cudaStreamEndCapture(...), cudaGraphCreate(...), cudaGraphInstantiate(...),
    cudaGraphLaunch(...), cudaGraphDestroy(...), cudaGraphExecDestroy(...),
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(...);
cudaError_t cudaDeviceSynchronize(), cudaDeviceReset(), cudaGetLastError(), cudaPeekAtLastError();
const char *cudaGetErrorString(cudaError_t), *cudaGetErrorName(cudaError_t);
