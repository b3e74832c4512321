#ifndef HAVE_PREFETCH_TO_DEVICE
#define HAVE_PREFETCH_TO_DEVICE
static __inline cudaError_t prefetchToDevice(const void* memory, size_t size, int device, cudaStream_t stream) {
#if CUDART_VERSION >= 13000
  struct cudaMemLocation location;
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return cudaMemPrefetchAsync(memory, size, location, 0, stream);
#else
  return cudaMemPrefetchAsync(memory, size, device, stream);
#endif
}
#endif
