#include "driver.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string>

namespace cuda = kernfit::run::abi;

namespace {

cuda::Callback subscriber = nullptr;
void* subscriber_data = nullptr;
std::set<std::pair<uint32_t, uint32_t>> enabled;

}  // namespace

namespace mock {

int capturing_stream = 0;

void start() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library = path ? dlopen(path, RTLD_NOW) : nullptr)
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
}

void call(const char* name, const void* parameters, int result, const char* symbol, void (*inside)()) {
  const cuda::Hook& hook = *std::ranges::find_if(
      cuda::kHooks, [&](const cuda::Hook& one) { return std::strcmp(one.name, name) == 0; });
  const bool is_hooked = enabled.contains({hook.domain, hook.id});
  cuda::CallbackData data{cuda::kEnter, name, parameters, &result, symbol};
  if (is_hooked) subscriber(subscriber_data, hook.domain, hook.id, &data);
  if (inside) inside();
  data.site = cuda::kExit;
  if (is_hooked) subscriber(subscriber_data, hook.domain, hook.id, &data);
}

void finalize_cupti() { enabled.clear(); }

}  // namespace mock

extern "C" {

int cuptiSubscribe(void** handle, cuda::Callback callback, void* data) {
  if (std::getenv("MOCK_PROFILER")) return cuda::kMultipleSubscribers;
  subscriber = callback;
  subscriber_data = data;
  *handle = &enabled;
  return 0;
}

int cuptiEnableCallback(uint32_t, void*, uint32_t domain, uint32_t id) {
  enabled.emplace(domain, id);
  return 0;
}

int cuptiGetCallbackState(uint32_t* state, void*, uint32_t domain, uint32_t id) {
  *state = enabled.contains({domain, id});
  return 0;
}

int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuCtxGetDevice(int* device) { return *device = 0, 0; }
int cuDeviceGetName(char* name, int size, int) { return std::strncpy(name, "Mock H100", size), 0; }
int cuDeviceGetAttribute(int* value, int which, int) {
  return *value = which == cuda::kCapabilityMajor ? 9 : 0, 0;
}
int cuFuncGetAttribute(int* value, int which, void*) {
  *value = which == cuda::kFunctionRegisters     ? 108
           : which == cuda::kFunctionMaxThreads  ? 512
           : which == cuda::kFunctionSharedBytes ? 4 << 10
                                                 : 44 << 10;
  return 0;
}
int cuPointerGetAttribute(unsigned* value, int which, uint64_t) {
  return *value = which == cuda::kPointerMemoryType ? cuda::kDeviceMemory : 0, 0;
}
int cuStreamIsCapturing(void* stream, int* status) { return *status = stream == &mock::capturing_stream, 0; }
int cuMemsetD8Async(void* memory, unsigned char value, size_t size, void*) {
  return std::memset(memory, value, size), 0;
}
int cuStreamCreate() { return 0; }
int cuStreamSynchronize() { return 0; }
int cuStreamGetCtx() { return 0; }
int cuCtxPushCurrent_v2() { return 0; }
}
