#ifndef HAVE_DEVICE_OF
#define HAVE_DEVICE_OF
/* The number of the device that these properties describe. */
static __inline int deviceOf(const struct cudaDeviceProp* properties) {
  int device = 0, domain = 0, bus = 0, slot = 0;
  cudaGetDeviceCount(&device);
  while (--device > 0) {
    cudaDeviceGetAttribute(&domain, cudaDevAttrPciDomainId, device);
    cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, device);
    cudaDeviceGetAttribute(&slot, cudaDevAttrPciDeviceId, device);
    if (domain == properties->pciDomainID && bus == properties->pciBusID && slot == properties->pciDeviceID) break;
  }
  return device;
}
#endif
