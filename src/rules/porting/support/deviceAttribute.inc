#ifndef HAVE_DEVICE_ATTRIBUTE
#define HAVE_DEVICE_ATTRIBUTE
/* For the properties that CUDA 13 removed from cudaDeviceProp. */
static __inline int deviceAttribute(enum cudaDeviceAttr attribute, int device) {
  int value = 0;
  cudaDeviceGetAttribute(&value, attribute, device);
  return value;
}
#endif
