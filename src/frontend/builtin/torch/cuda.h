// Streams, device guards and error checks.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <mutex>

#include "tensor.h"

#define C10_CUDA_CHECK(call) do { const cudaError_t __err = call; ::c10::cuda::c10_cuda_check_implementation(__err); } while (0)
#define C10_CUDA_CHECK_WARN C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define STD_CUDA_CHECK C10_CUDA_CHECK
#define STD_CUDA_KERNEL_LAUNCH_CHECK C10_CUDA_KERNEL_LAUNCH_CHECK
#define AT_CUDA_DRIVER_CHECK(call) do { TORCH_CHECK((call) == 0) } while (0)
#define AT_CUDNN_CHECK(call, ...) AT_CUDA_DRIVER_CHECK(call)
#define TORCH_CUDABLAS_CHECK AT_CUDA_DRIVER_CHECK
#define TORCH_CUDASPARSE_CHECK AT_CUDA_DRIVER_CHECK
#define TORCH_CUSOLVER_CHECK AT_CUDA_DRIVER_CHECK

namespace c10::cuda {

void c10_cuda_check_implementation(cudaError_t);

struct CUDAStream {
  explicit CUDAStream(Stream);
  operator cudaStream_t() const;
  operator Stream() const;
  cudaStream_t stream() const;
  Stream unwrap() const;
  Device device() const;
  DeviceIndex device_index() const;
  int64_t id() const;
  void synchronize() const;
  bool query() const, operator==(const CUDAStream&) const, operator!=(const CUDAStream&) const;
};
CUDAStream getCurrentCUDAStream(DeviceIndex = -1), getDefaultCUDAStream(DeviceIndex = -1),
    getStreamFromPool(bool = false, DeviceIndex = -1), getStreamFromExternal(cudaStream_t, DeviceIndex);
void setCurrentCUDAStream(CUDAStream);

struct CUDAGuard {
  explicit CUDAGuard(DeviceIndex);
  explicit CUDAGuard(Device);
  void set_device(Device), reset_device(Device), set_index(DeviceIndex);
  Device current_device() const, original_device() const;
};
struct OptionalCUDAGuard {
  OptionalCUDAGuard();
  explicit OptionalCUDAGuard(optional<Device>);
  explicit OptionalCUDAGuard(optional<DeviceIndex>);
  void set_device(Device), reset_device(Device), set_index(DeviceIndex), reset();
};
struct CUDAStreamGuard { explicit CUDAStreamGuard(Stream); void reset_stream(Stream); };
struct OptionalCUDAStreamGuard { OptionalCUDAStreamGuard(); explicit OptionalCUDAStreamGuard(Stream); void reset_stream(Stream); };

DeviceIndex current_device(), device_count();
void set_device(DeviceIndex), device_synchronize();
cudaError_t GetDevice(DeviceIndex*), SetDevice(DeviceIndex), MaybeSetDevice(DeviceIndex);

namespace CUDACachingAllocator {
Allocator* get();
void *raw_alloc(size_t), *raw_alloc_with_stream(size_t, cudaStream_t), raw_delete(void*), emptyCache(),
    recordStream(const DataPtr&, CUDAStream);
}  // namespace CUDACachingAllocator

}  // namespace c10::cuda

struct cublasContext;
struct cublasLtContext;
struct cusparseContext;

namespace at {

struct PhiloxCudaState {
  PhiloxCudaState() = default;
  PhiloxCudaState(uint64_t seed, uint64_t offset);
  union Payload { uint64_t val; int64_t* ptr; } seed_, offset_;
  uint64_t offset_intragraph_;
  bool captured_;
};
struct CUDAGeneratorImpl {
  std::mutex mutex_;
  PhiloxCudaState philox_cuda_state(uint64_t);
  std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t);
  uint64_t current_seed() const;
};
template <class T> T* check_generator(optional<Generator>);
template <class T> T* get_generator_or_default(const optional<Generator>&, const Generator&);

namespace cuda {
using namespace c10::cuda;

struct CUDAEvent {
  CUDAEvent(unsigned = 0);
  operator cudaEvent_t() const;
  void record(), record(const CUDAStream&), block(const CUDAStream&), synchronize() const;
  float elapsed_time(const CUDAEvent&) const;
};
cudaDeviceProp *getCurrentDeviceProperties(), *getDeviceProperties(DeviceIndex);
cublasContext* getCurrentCUDABlasHandle();
cublasLtContext* getCurrentCUDABlasLtHandle();
cusparseContext* getCurrentCUDASparseHandle();
Allocator* getCUDADeviceAllocator();
int warp_size(), getNumGPUs();
bool is_available();
template <class T> C10_HOST_DEVICE T ATenCeilDiv(T, T);
namespace philox { C10_HOST_DEVICE std::tuple<uint64_t, uint64_t> unpack(PhiloxCudaState); }

namespace detail {
const Generator& getDefaultCUDAGenerator(DeviceIndex = -1);
bool canUse32BitIndexMath(const Tensor&, int64_t = INT_MAX), maybeOverlappingIndices(const Tensor&);
template <class T, class Index>
struct TensorInfo {
  TensorInfo();
  TensorInfo(T*, int dimensions, Index* sizes, Index* strides);
  void reduceDim(int);
  int collapseDims(int = -1);
  C10_HOST_DEVICE bool isContiguous() const;
  T* data;
  Index sizes[25], strides[25];
  int dims;
};
template <class T, class Index, int kDimensions> struct IndexToOffset { C10_HOST_DEVICE static Index get(Index, const TensorInfo<T, Index>&); };
template <class T, class Index> TensorInfo<T, Index> getTensorInfo(const Tensor&);
}  // namespace detail

}  // namespace cuda
}  // namespace at
