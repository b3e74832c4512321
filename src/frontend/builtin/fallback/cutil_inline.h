// See cutil.h.
#pragma once

#include <cutil.h>
#include <string.h>

#define cutilSafeCall(call) \
  do CUDA_SAFE_CALL(call) while (0)
#define cutilSafeCallNoSync(call) cutilSafeCall(call)
#define cutilCheckMsg(message) cutilSafeCall(cudaGetLastError())
#define cutilCheckMsgAndSync(message) cutilCheckMsg(message)
#define cutilSafeThreadSync() cutilSafeCall(cutilDeviceSynchronize())
#define cutilCheckError(call) \
  do CUT_SAFE_CALL(call) while (0)
#define cutilSafeMalloc(call) cutilCheckError(call)
#define cutilCondition(value) cutilCheckError(value)
#define cutilDrvSafeCall(call) cutilCheckError(!(call))
#define cutilDrvSafeCallNoSync(call) cutilDrvSafeCall(call)
#define cufftSafeCall(call) cutilDrvSafeCall(call)
#define cutilBankChecker(array, index) array[index]

cudaError_t cutilDeviceSynchronize();
cudaError_t cutilDeviceReset();
KERNFIT_CUT(int, ilDeviceInit)
KERNFIT_CUT(int, ilChooseCudaDevice)
KERNFIT_CUT(bool, ilCudaCapabilities)
KERNFIT_CUT(void, ilExit)
KERNFIT_CUT(int, GetMaxGflopsDeviceId)

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
