#ifndef HAVE_ADVISE_FOR_DEVICE
#define HAVE_ADVISE_FOR_DEVICE
static __inline cudaError_t adviseForDevice(const void* memory, size_t size, enum cudaMemoryAdvise advice, int device) {
#if CUDART_VERSION >= 13000
  struct cudaMemLocation location;
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return cudaMemAdvise(memory, size, advice, location);
#else
  return cudaMemAdvise(memory, size, advice, device);
#endif
}
#endif
