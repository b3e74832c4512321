// The stable ABI of torch/csrc/stable, whose tensors have most of the methods of ATen's.
#pragma once

#include "cuda.h"
#include "library.h"

namespace torch::stable {
using namespace at;
struct Tensor : at::Tensor {
  Tensor();
  Tensor(const at::Tensor&);
  int32_t get_device_index() const;
};
__KERNFIT_OVERLOADS(Tensor, , __KERNFIT_METHODS, const Tensor&)
Tensor contiguous(const Tensor&, ...), zero_(const Tensor&), fill_(const Tensor&, ...), copy_(const Tensor&, ...);
namespace accelerator {
using DeviceIndex = int32_t;
struct DeviceGuard { explicit DeviceGuard(DeviceIndex); };
DeviceIndex getCurrentDeviceIndex();
Stream getCurrentStream(DeviceIndex);
}  // namespace accelerator
}  // namespace torch::stable

int32_t aoti_torch_get_current_cuda_stream(int32_t device, void** stream);

#define STABLE_TORCH_LIBRARY TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_IMPL TORCH_LIBRARY_IMPL
#define TORCH_BOX TORCH_FN
#define TORCH_ERROR_CODE_CHECK AT_CUDA_DRIVER_CHECK
