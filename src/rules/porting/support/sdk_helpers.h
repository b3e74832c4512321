/* The parts of cutil and helper_cuda that old programs use most. NVIDIA's toolkits no longer include either.

   Written by `kernfit port`. This file is yours to change, and carries no licence terms. */
#ifndef SDK_HELPERS_H
#define SDK_HELPERS_H

#include <assert.h>
#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif

/* Checks. Every CUDA library reports success as 0, and cutil's own functions report it as CUTTrue. */

typedef enum CUTBoolean { CUTFalse, CUTTrue } CUTBoolean;

static __inline void sdkCheck(int status, const char* what, const char* file, int line) {
  if (status == 0) return;
  fprintf(stderr, "%s:%d: %s failed with error %d\n", file, line, what, status);
  exit(EXIT_FAILURE);
}

#define checkCudaErrors(call) sdkCheck((int)(call), #call, __FILE__, __LINE__)
#define getLastCudaError(message) sdkCheck(cudaGetLastError(), message, __FILE__, __LINE__)
#define cutilSafeCall(call) checkCudaErrors(call)
#define cutilSafeCallNoSync(call) checkCudaErrors(call)
#define cutilDrvSafeCall(call) checkCudaErrors(call)
#define cutilDrvSafeCallNoSync(call) checkCudaErrors(call)
#define cufftSafeCall(call) checkCudaErrors(call)
#define cutilSafeThreadSync() checkCudaErrors(cudaDeviceSynchronize())
#define cutilCheckMsg(message) getLastCudaError(message)
#define cutilCheckMsgAndSync(message) (getLastCudaError(message), cutilSafeThreadSync())
#define cutilCheckError(call) checkCudaErrors(!(call))
#define cutilSafeMalloc(call) cutilCheckError(call)
#define cutilCondition(value) cutilCheckError(value)
#define cutilDeviceSynchronize() cudaDeviceSynchronize()
#define cutilDeviceReset() cudaDeviceReset()
#define cutilExit(argc, argv) exit(EXIT_SUCCESS)
#define cutilBankChecker(array, index) array[index]
#define DEVICE_RESET cudaDeviceReset();

/* These were statements, and are often used without a semicolon. */
/* clang-format off */
#define CUDA_SAFE_CALL(call) { checkCudaErrors(call); }
#define CUDA_SAFE_CALL_NO_SYNC(call) { checkCudaErrors(call); }
#define CU_SAFE_CALL(call) { checkCudaErrors(call); }
#define CU_SAFE_CALL_NO_SYNC(call) { checkCudaErrors(call); }
#define CUFFT_SAFE_CALL(call) { checkCudaErrors(call); }
#define CUT_SAFE_CALL(call) { cutilCheckError(call); }
#define CUT_SAFE_MALLOC(call) { cutilCheckError(call); }
#define CUT_CONDITION(value) { cutilCheckError(value); }
#define CUT_CHECK_ERROR(message) { getLastCudaError(message); }
#define CUT_DEVICE_INIT(...) { sdkInitDevice(__VA_ARGS__); }
#define CUT_EXIT(argc, argv) { exit(EXIT_SUCCESS); }
#define CUT_BANK_CHECKER(array, index) array[index]
/* clang-format on */

/* Arguments of the form -name or --name=value. */

static __inline const char* sdkArgument(int argc, const char* const* argv, const char* name) {
  const size_t length = strlen(name);
  while (--argc > 0) {
    const char* word = argv[argc] + strspn(argv[argc], "-");
    if (strncmp(word, name, length) == 0 && (word[length] == '=' || word[length] == 0))
      return word + length + (word[length] == '=');
  }
  return NULL;
}

#define SDK_ARGUMENT(function, Type, convert)                                                          \
  static __inline CUTBoolean function(int argc, const char* const* argv, const char* name, Type* to) { \
    const char* text = sdkArgument(argc, argv, name);                                                  \
    if (text) *to = (Type)convert(text);                                                               \
    return text ? CUTTrue : CUTFalse;                                                                  \
  }
SDK_ARGUMENT(cutGetCmdLineArgumenti, int, atoi)
SDK_ARGUMENT(cutGetCmdLineArgumentf, float, atof)
SDK_ARGUMENT(cutGetCmdLineArgumentstr, char*, strdup)
SDK_ARGUMENT(getCmdLineArgumentString, char*, (char*))

static __inline int getCmdLineArgumentInt(int argc, const char* const* argv, const char* name) {
  return sdkArgument(argc, argv, name) ? atoi(sdkArgument(argc, argv, name)) : 0;
}
static __inline float getCmdLineArgumentFloat(int argc, const char* const* argv, const char* name) {
  return sdkArgument(argc, argv, name) ? (float)atof(sdkArgument(argc, argv, name)) : 0;
}
#define checkCmdLineFlag(argc, argv, name) (sdkArgument(argc, argv, name) != NULL)
#define cutCheckCmdLineFlag(argc, argv, name) (sdkArgument(argc, argv, name) ? CUTTrue : CUTFalse)
#define cutFree(memory) free(memory)

/* Devices. CUDA numbers the fastest one 0. */

#define gpuGetMaxGflopsDeviceId() 0
#define cutGetMaxGflopsDeviceId() 0
#define cutilDeviceInit(argc, argv) findCudaDevice(argc, (const char* const*)(argv))
#define cutilChooseCudaDevice(argc, argv) findCudaDevice(argc, (const char* const*)(argv))

static __inline int gpuDeviceInit(int device) {
  checkCudaErrors(cudaSetDevice(MAX(device, 0)));
  return MAX(device, 0);
}
static __inline int findCudaDevice(int argc, const char* const* argv) {
  return gpuDeviceInit(getCmdLineArgumentInt(argc, argv, "device"));
}
#ifdef __cplusplus
static inline int sdkInitDevice(int argc = 0, const char* const* argv = NULL) {
  return findCudaDevice(argc, argv);
}
#else
#define sdkInitDevice cutilDeviceInit
#endif
static __inline int checkCudaCapabilities(int major, int minor) {
  int device = 0;
  struct cudaDeviceProp properties;
  checkCudaErrors(cudaGetDevice(&device));
  checkCudaErrors(cudaGetDeviceProperties(&properties, device));
  return properties.major * 100 + properties.minor >= major * 100 + minor;
}
static __inline int _ConvertSMVer2Cores(int major, int minor) {
  return major == 7 || ((major == 6 || major == 8) && minor == 0) ? 64 : major == 3 ? 192 : 128;
}

/* Timers, in milliseconds. cutil names one by a number, which all of a program's files must understand. */

typedef struct StopWatchInterface {
  double started, total;
  int is_running, sessions;
} StopWatchInterface;

#ifdef _MSC_VER
#define SDK_SHARED __declspec(selectany)
#else
#define SDK_SHARED __attribute__((weak))
#endif
enum { kSdkTimers = 1024 };
SDK_SHARED StopWatchInterface* sdkTimers[kSdkTimers] = {NULL};

static __inline double sdkNow(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}
static __inline float sdkGetTimerValue(StopWatchInterface** timer) {
  return *timer ? (float)((*timer)->total + ((*timer)->is_running ? sdkNow() - (*timer)->started : 0)) : 0;
}
static __inline float sdkGetAverageTimerValue(StopWatchInterface** timer) {
  return *timer && (*timer)->sessions ? (float)((*timer)->total / (*timer)->sessions) : 0;
}
static __inline CUTBoolean sdkCreateTimer(StopWatchInterface** timer) {
  *timer = (StopWatchInterface*)calloc(1, sizeof **timer);
  return *timer ? CUTTrue : CUTFalse;
}
static __inline CUTBoolean sdkDeleteTimer(StopWatchInterface** timer) {
  free(*timer);
  *timer = NULL;
  return CUTTrue;
}
static __inline CUTBoolean sdkStartTimer(StopWatchInterface** timer) {
  if (*timer) (*timer)->started = sdkNow(), (*timer)->is_running = 1;
  return CUTTrue;
}
static __inline CUTBoolean sdkStopTimer(StopWatchInterface** timer) {
  if (*timer) (*timer)->total += sdkNow() - (*timer)->started, (*timer)->is_running = 0, ++(*timer)->sessions;
  return CUTTrue;
}
static __inline CUTBoolean sdkResetTimer(StopWatchInterface** timer) {
  if (*timer) (*timer)->started = sdkNow(), (*timer)->total = 0, (*timer)->sessions = 0;
  return CUTTrue;
}
static __inline CUTBoolean cutCreateTimer(unsigned int* number) {
  for (*number = 1; *number < kSdkTimers; ++*number)
    if (!sdkTimers[*number]) return sdkCreateTimer(&sdkTimers[*number]);
  return CUTFalse;
}
#define cutDeleteTimer(number) sdkDeleteTimer(&sdkTimers[(number) % kSdkTimers])
#define cutStartTimer(number) sdkStartTimer(&sdkTimers[(number) % kSdkTimers])
#define cutStopTimer(number) sdkStopTimer(&sdkTimers[(number) % kSdkTimers])
#define cutResetTimer(number) sdkResetTimer(&sdkTimers[(number) % kSdkTimers])
#define cutGetTimerValue(number) sdkGetTimerValue(&sdkTimers[(number) % kSdkTimers])
#define cutGetAverageTimerValue(number) sdkGetAverageTimerValue(&sdkTimers[(number) % kSdkTimers])

/* Comparisons of a result with its reference. */

static __inline CUTBoolean cutComparefe(const float* reference, const float* data, unsigned int count,
                                        float epsilon) {
  while (count-- > 0)
    if (!(fabsf(reference[count] - data[count]) <= epsilon)) return CUTFalse;
  return CUTTrue;
}
static __inline CUTBoolean cutCompareL2fe(const float* reference, const float* data, unsigned int count,
                                          float epsilon) {
  double error = 0, norm = 0;
  while (count-- > 0) {
    error += (double)(reference[count] - data[count]) * (reference[count] - data[count]);
    norm += (double)reference[count] * reference[count];
  }
  return sqrt(error) < epsilon * sqrt(norm) ? CUTTrue : CUTFalse;
}
#define sdkCompareL2fe cutCompareL2fe
#define cutComparef(reference, data, count) cutComparefe(reference, data, count, 0)
#define SDK_COMPARE(reference, data, count) \
  (memcmp(reference, data, (count) * sizeof *(data)) ? CUTFalse : CUTTrue)
#define cutComparei SDK_COMPARE
#define cutCompareub SDK_COMPARE

/* Files. Data is looked for here, and in data/ here and beside the program. */

static __inline char* sdkFindFilePath(const char* name, const char* program) {
  const char* slash = program ? strrchr(program, '/') : NULL;
  const int start = slash ? (int)(slash + 1 - program) : 0;
  char* path = (char*)malloc(start + strlen(name) + sizeof "data/");
  int place;
  for (place = 0; path && place < 3; ++place) {
    FILE* file;
    sprintf(path, "%.*s%s%s", place == 2 ? start : 0, slash ? program : "", place ? "data/" : "", name);
    if ((file = fopen(path, "rb")) != NULL) return fclose(file), path;
  }
  free(path);
  return NULL;
}
#define cutFindFilePath sdkFindFilePath

static __inline CUTBoolean sdkWriteFloats(const char* name, const float* data, unsigned int count,
                                          float epsilon, ...) {
  FILE* file = fopen(name, "w");
  if (!file) return CUTFalse;
  fprintf(file, "# %g\n", epsilon);
  while (count-- > 0) fprintf(file, "%g ", *data++);
  fputc('\n', file);
  return fclose(file) == 0 ? CUTTrue : CUTFalse;
}
#define cutWriteFilef sdkWriteFloats

#endif
