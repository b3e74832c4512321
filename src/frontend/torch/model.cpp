#include "frontend/torch/model.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"

namespace kernfit::frontend {
namespace {

#define PART(name) "#include \"/<kernfit>/torch/" name ".h\"\n"

// By the start of a header's name; the first match counts. Parts that declare global names or macros answer
// only for the headers that really have them, since projects define the same names for themselves.
constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kHeaders[] = {
    {"ATen/cuda/Atomic.cuh", PART("atomics")},
    {"ATen/cuda/CUDAApplyUtils.cuh", PART("context") PART("atomics")},
    {"ATen/cuda/CUDABlas.h", PART("context")},
    {"ATen/cuda/CUDAContext", PART("context")},
    {"ATen/cuda/DeviceUtils.cuh", PART("warp")},
    {"ATen/cuda/Exceptions.h", PART("context")},
    {"ATen/cuda/detail/KernelUtils.h", PART("kernel_helpers")},
    {"ATen/cuda/", PART("cuda")},
    {"ATen/CUDAGeneratorImpl.h", PART("cuda")},
    {"ATen/native/cuda/", PART("kernel_helpers") PART("atomics") PART("warp")},
    {"ATen/AccumulateType.h", PART("scalars")},
    {"ATen/OpMathType.h", PART("scalars")},
    {"ATen/core/op_registration/", PART("library")},
    {"ATen/", PART("tensor")},
    {"c10/cuda/CUDAMathCompat.h", PART("kernel_helpers")},
    {"c10/cuda/", PART("cuda")},
    {"c10/macros/", PART("macros")},
    {"c10/util/BFloat16", PART("scalars")},
    {"c10/util/Float8", PART("scalars")},
    {"c10/util/Half.h", PART("scalars")},
    {"c10/", PART("tensor")},
    {"THC/THCAtomics.cuh", PART("atomics")},
    {"THC/THCDeviceUtils.cuh", PART("warp")},
    {"THC/", PART("thc")},
    {"TH/", PART("thc")},
    // Projects have folders named torch too.
    {"torch/all.h", PART("library")},
    {"torch/autograd.h", PART("library")},
    {"torch/csrc/inductor/aoti_torch/", PART("stable")},
    {"torch/csrc/stable/", PART("stable")},
    {"torch/csrc/", PART("extension")},
    {"torch/cuda.h", PART("library")},
    {"torch/custom_class.h", PART("library")},
    {"torch/extension.h", PART("extension")},
    {"torch/headeronly/", PART("tensor")},
    {"torch/library.h", PART("library")},
    {"torch/nn", PART("library")},
    {"torch/python.h", PART("extension")},
    {"torch/script.h", PART("library")},
    {"torch/serialize", PART("library")},
    {"torch/torch.h", PART("extension")},
    {"torch/types.h", PART("library")},
    {"torch/version.h", PART("macros")},
    {"pybind11/", PART("pybind11")},
    {"Python.h", PART("macros")},
};

#undef PART

llvm::StringRef text_for(llvm::StringRef name) {
  if (!name.ends_with(".h") && !name.ends_with(".cuh") && !name.ends_with(".hpp")) return "";
  const auto* row = llvm::find_if(kHeaders, [&](const auto& row) { return name.starts_with(row.first); });
  return row == std::end(kHeaders) ? "" : row->second;
}

}  // namespace

llvm::StringRef torch_header_text(llvm::StringRef path) {
  return path.consume_front(kTorchIncludeDir) && path.consume_front("/") ? text_for(path) : "";
}

bool is_torch_header(llvm::StringRef name) {
  return !text_for(name).empty() && !base::starts_with_any(name, {"pybind11/", "Python.h"});
}

void add_torch_flags(flags::CompileFlags& flags, const std::set<std::string>& headers) {
  if (flags.complete || llvm::none_of(headers, is_torch_header)) return;
  // With CUDA's operators for __half, most arithmetic on at::Half is ambiguous. A later -U still counts.
  flags.macros.insert(flags.macros.begin(),
                      {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
                       "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__"});
}

}  // namespace kernfit::frontend
