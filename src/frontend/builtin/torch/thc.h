// THC, which PyTorch 1.11 removed. Old extensions are read with it, so that they can be ported.
#pragma once

#include "context.h"
#include "warp.h"

#define THCudaCheck C10_CUDA_CHECK
#define THCudaCheckWarn C10_CUDA_CHECK
#define THCublasCheck TORCH_CUDABLAS_CHECK
#define THArgCheck(condition, ...) AT_ASSERT(condition)
#define THAssert AT_ASSERT
#define THError AT_ERROR
void *THCudaMalloc(THCState*, size_t), THCudaFree(THCState*, void*);
cudaStream_t THCState_getCurrentStream(THCState*);
cublasContext* THCState_getCurrentBlasHandle(THCState*);
