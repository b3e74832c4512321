// Stands in for the helper library of NVIDIA's SDK up to CUDA 4.2, which old code includes but does not ship.
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum CUTBoolean { CUTFalse, CUTTrue };

// Each check calls what the original does, so that launches count as checked.
#define CUDA_SAFE_CALL(call)                       \
  {                                                \
    if ((call) != cudaSuccess) exit(EXIT_FAILURE); \
  }
#define CUDA_SAFE_CALL_NO_SYNC(call) CUDA_SAFE_CALL(call)
#define CUT_SAFE_CALL(call)          \
  {                                  \
    if (!(call)) exit(EXIT_FAILURE); \
  }
#define CUT_SAFE_MALLOC(call) CUT_SAFE_CALL(call)
#define CUT_CONDITION(value) CUT_SAFE_CALL(value)
#define CU_SAFE_CALL(call) CUT_SAFE_CALL(!(call))
#define CU_SAFE_CALL_NO_SYNC(call) CU_SAFE_CALL(call)
#define CUFFT_SAFE_CALL(call) CU_SAFE_CALL(call)
#define CUT_CHECK_ERROR(message) CUDA_SAFE_CALL(cudaGetLastError())
#define CUT_CHECK_ERROR_GL() \
  {                          \
  }
#define CUT_DEVICE_INIT(...) \
  {                          \
  }
#define CUT_DEVICE_INIT_DRV(...) \
  {                              \
  }
#define CUT_EXIT(...) exit(EXIT_SUCCESS);
#define CUT_BANK_CHECKER(array, index) array[index]

#define KERNFIT_CUT(Result, name) \
  template <class... Arguments>   \
  Result cut##name(const Arguments&...);
#define KERNFIT_CUT_TYPED(name)     \
  KERNFIT_CUT(CUTBoolean, name)     \
  KERNFIT_CUT(CUTBoolean, name##f)  \
  KERNFIT_CUT(CUTBoolean, name##d)  \
  KERNFIT_CUT(CUTBoolean, name##i)  \
  KERNFIT_CUT(CUTBoolean, name##ui) \
  KERNFIT_CUT(CUTBoolean, name##b)  \
  KERNFIT_CUT(CUTBoolean, name##ub) \
  KERNFIT_CUT(CUTBoolean, name##s)  \
  KERNFIT_CUT(CUTBoolean, name##4ub)
KERNFIT_CUT_TYPED(ReadFile)
KERNFIT_CUT_TYPED(WriteFile)
KERNFIT_CUT_TYPED(LoadPGM)
KERNFIT_CUT_TYPED(SavePGM)
KERNFIT_CUT_TYPED(LoadPPM)
KERNFIT_CUT_TYPED(SavePPM)
KERNFIT_CUT_TYPED(Compare)
KERNFIT_CUT_TYPED(GetCmdLineArgument)
KERNFIT_CUT(CUTBoolean, Comparefe)
KERNFIT_CUT(CUTBoolean, Comparefet)
KERNFIT_CUT(CUTBoolean, CompareL2fe)
KERNFIT_CUT(CUTBoolean, Compareube)
KERNFIT_CUT(CUTBoolean, GetCmdLineArgumentstr)
KERNFIT_CUT(CUTBoolean, CheckCmdLineFlag)
KERNFIT_CUT(CUTBoolean, CheckCondition)
KERNFIT_CUT(CUTBoolean, CreateTimer)
KERNFIT_CUT(CUTBoolean, DeleteTimer)
KERNFIT_CUT(CUTBoolean, StartTimer)
KERNFIT_CUT(CUTBoolean, StopTimer)
KERNFIT_CUT(CUTBoolean, ResetTimer)
KERNFIT_CUT(float, GetTimerValue)
KERNFIT_CUT(float, GetAverageTimerValue)
KERNFIT_CUT(char*, FindFilePath)
KERNFIT_CUT(void, Free)
