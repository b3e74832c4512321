#ifndef HAVE_CREATE_CONTEXT
#define HAVE_CREATE_CONTEXT
static __inline CUresult createContext(CUcontext* context, unsigned int flags, CUdevice device) {
#if CUDA_VERSION >= 13000
  return cuCtxCreate(context, 0, flags, device);
#else
  return cuCtxCreate(context, flags, device);
#endif
}
#endif
