/* Texture and surface objects, with the interface by which the driver API bound references by name. For C and
   C++.

   A module keeps the object for its texture NAME in the constant NAME_object; see BINDLESS_IN_MODULE in
   bindless_textures.h. Each setter below makes the object that fits the settings so far, and copies it there.
   With BINDLESS_BLOCKING_STREAMS the copy is queued on the default stream. With BINDLESS_ANY_STREAMS, which
   non-blocking streams need, it waits for the device.

   Written by `kernfit port`. This file is yours to change, and carries no licence terms. */
#ifndef BINDLESS_DRIVER_H
#define BINDLESS_DRIVER_H

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BINDLESS_BLOCKING_STREAMS, BINDLESS_ANY_STREAMS, BINDLESS_KEPT = 64 };

typedef struct {
  CUDA_RESOURCE_DESC resource;
  CUDA_TEXTURE_DESC modes;
} bindlessSettings;

typedef struct bindlessReference {
  struct bindlessReference* next;
  unsigned long long context;
  CUmodule module;
  CUdeviceptr constant;
  int streams, isSurface, isBound;
  CUarray_format format;
  unsigned int channels;
  bindlessSettings now, kept[BINDLESS_KEPT]; /* running kernels may still read any kept object */
  unsigned long long objects[BINDLESS_KEPT];
  int made, firstValid;
} *bindlessTexRef, *bindlessSurfRef;

/* One list for the whole program. */
#ifdef _MSC_VER
__declspec(selectany) bindlessTexRef bindlessReferences = 0;
#else
__attribute__((weak)) bindlessTexRef bindlessReferences = 0;
#endif

static __inline CUresult bindlessModuleGetTexRef(int streams, bindlessTexRef* found, CUmodule module,
                                                 const char* name) {
  CUdeviceptr constant = 0;
  unsigned long long context = 0;
  CUresult error;
  int i;
  char* symbol = (char*)malloc(strlen(name) + sizeof "_object");
  if (!symbol) return CUDA_ERROR_OUT_OF_MEMORY;
  error = cuModuleGetGlobal(&constant, 0, module, strcat(strcpy(symbol, name), "_object"));
  free(symbol);
  if (!error) error = cuCtxGetId(0, &context);
  if (error) return error;
  for (*found = bindlessReferences; *found; *found = (*found)->next)
    if ((*found)->constant == constant && (*found)->context == context) return CUDA_SUCCESS;
  if (!(*found = (bindlessTexRef)calloc(1, sizeof **found))) return CUDA_ERROR_OUT_OF_MEMORY;
  (*found)->next = bindlessReferences;
  (*found)->context = context;
  (*found)->module = module;
  (*found)->constant = constant;
  (*found)->streams = streams;
  (*found)->format = CU_AD_FORMAT_FLOAT;
  (*found)->channels = 1;
  for (i = 0; i < 3; ++i) (*found)->now.modes.addressMode[i] = CU_TR_ADDRESS_MODE_CLAMP;
  bindlessReferences = *found;
  return CUDA_SUCCESS;
}

static __inline CUresult bindlessModuleGetSurfRef(int streams, bindlessSurfRef* found, CUmodule module,
                                                  const char* name) {
  const CUresult error = bindlessModuleGetTexRef(streams, found, module, name);
  if (!error) (*found)->isSurface = 1;
  return error;
}

static __inline void bindlessDestroyObjects(bindlessTexRef ref) {
  cuCtxSynchronize();
  while (ref->made > 0) {
    const unsigned long long object = ref->objects[--ref->made];
    ref->isSurface ? cuSurfObjectDestroy(object) : cuTexObjectDestroy(object);
  }
  ref->firstValid = 0;
}

/* A module that is loaded again starts with no settings. */
static __inline CUresult bindlessModuleUnload(CUmodule module) {
  unsigned long long context = 0;
  bindlessTexRef ref;
  cuCtxGetId(0, &context);
  for (ref = bindlessReferences; ref; ref = ref->next)
    if (ref->module == module && ref->context == context) {
      bindlessDestroyObjects(ref);
      ref->module = 0, ref->constant = 0;
    }
  return cuModuleUnload(module);
}

static __inline CUresult bindlessPublish(bindlessTexRef ref) {
  bindlessSettings wanted;
  CUresult error;
  int slot = ref->firstValid;
  if (!ref->isBound) return CUDA_SUCCESS;
  memcpy(&wanted, &ref->now, sizeof wanted);
  if (wanted.resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    wanted.resource.res.linear.format = ref->format;
    wanted.resource.res.linear.numChannels = ref->channels;
    memset(&wanted.modes, 0, sizeof wanted.modes);
    wanted.modes.flags = ref->now.modes.flags & CU_TRSF_READ_AS_INTEGER;
  }
  while (slot < ref->made && memcmp(&wanted, &ref->kept[slot], sizeof wanted) != 0) ++slot;
  if (slot == BINDLESS_KEPT) {
    bindlessDestroyObjects(ref);
    slot = 0;
  }
  if (slot == ref->made) {
    error = ref->isSurface ? cuSurfObjectCreate(&ref->objects[slot], &wanted.resource)
                           : cuTexObjectCreate(&ref->objects[slot], &wanted.resource, &wanted.modes, 0);
    /* Settings may contradict each other until the last of them is made. */
    if (error) return error == CUDA_ERROR_INVALID_VALUE && !ref->isSurface ? CUDA_SUCCESS : error;
    memcpy(&ref->kept[ref->made++], &wanted, sizeof wanted);
  }
  if (ref->streams == BINDLESS_ANY_STREAMS) cuCtxSynchronize();
  error = cuMemcpyHtoDAsync(ref->constant, &ref->objects[slot], sizeof ref->objects[slot], CU_STREAM_LEGACY);
  return !error && ref->streams == BINDLESS_ANY_STREAMS ? cuStreamSynchronize(CU_STREAM_LEGACY) : error;
}

static __inline CUDA_RESOURCE_DESC* bindlessBind(bindlessTexRef ref, CUresourcetype type) {
  /* A new array may have the address of one that was freed, so its objects are never used again. */
  if (type == CU_RESOURCE_TYPE_ARRAY || type == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) ref->firstValid = ref->made;
  memset(&ref->now.resource, 0, sizeof ref->now.resource);
  ref->now.resource.resType = type;
  ref->isBound = 1;
  return &ref->now.resource;
}

static __inline CUresult bindlessTexRefSetArray(bindlessTexRef ref, CUarray array, unsigned int flags) {
  (void)flags;
  bindlessBind(ref, CU_RESOURCE_TYPE_ARRAY)->res.array.hArray = array;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessSurfRefSetArray(bindlessSurfRef ref, CUarray array, unsigned int flags) {
  return bindlessTexRefSetArray(ref, array, flags);
}

static __inline CUresult bindlessTexRefSetMipmappedArray(bindlessTexRef ref, CUmipmappedArray array,
                                                         unsigned int flags) {
  (void)flags;
  bindlessBind(ref, CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)->res.mipmap.hMipmappedArray = array;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessTexRefSetAddress(size_t* offset, bindlessTexRef ref, CUdeviceptr pointer,
                                                  size_t bytes) {
  CUDA_RESOURCE_DESC* resource = bindlessBind(ref, CU_RESOURCE_TYPE_LINEAR);
  CUdevice device = 0;
  int alignment = 512;
  cuCtxGetDevice(&device);
  cuDeviceGetAttribute(&alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device);
  if (offset) *offset = pointer % alignment;
  resource->res.linear.devPtr = pointer - pointer % alignment;
  resource->res.linear.sizeInBytes = bytes + pointer % alignment;
  ref->isBound = pointer && bytes;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessTexRefSetAddress2D(bindlessTexRef ref, const CUDA_ARRAY_DESCRIPTOR* shape,
                                                    CUdeviceptr pointer, size_t pitch) {
  CUDA_RESOURCE_DESC* resource = bindlessBind(ref, CU_RESOURCE_TYPE_PITCH2D);
  resource->res.pitch2D.devPtr = pointer;
  resource->res.pitch2D.format = shape->Format;
  resource->res.pitch2D.numChannels = shape->NumChannels;
  resource->res.pitch2D.width = shape->Width;
  resource->res.pitch2D.height = shape->Height;
  resource->res.pitch2D.pitchInBytes = pitch;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessTexRefSetFormat(bindlessTexRef ref, CUarray_format format, int channels) {
  ref->format = format;
  ref->channels = channels;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessTexRefSetAddressMode(bindlessTexRef ref, int dimension,
                                                      CUaddress_mode mode) {
  if (dimension < 0 || dimension > 2) return CUDA_ERROR_INVALID_VALUE;
  ref->now.modes.addressMode[dimension] = mode;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessTexRefSetMipmapLevelClamp(bindlessTexRef ref, float least, float most) {
  ref->now.modes.minMipmapLevelClamp = least;
  ref->now.modes.maxMipmapLevelClamp = most;
  return bindlessPublish(ref);
}

static __inline CUresult bindlessTexRefSetBorderColor(bindlessTexRef ref, const float* color) {
  memcpy(ref->now.modes.borderColor, color, sizeof ref->now.modes.borderColor);
  return bindlessPublish(ref);
}

#define BINDLESS_SETTER(name, Type, member)                                          \
  static __inline CUresult bindlessTexRefSet##name(bindlessTexRef ref, Type value) { \
    ref->now.modes.member = value;                                                   \
    return bindlessPublish(ref);                                                     \
  }
BINDLESS_SETTER(FilterMode, CUfilter_mode, filterMode)
BINDLESS_SETTER(MipmapFilterMode, CUfilter_mode, mipmapFilterMode)
BINDLESS_SETTER(MipmapLevelBias, float, mipmapLevelBias)
BINDLESS_SETTER(MaxAnisotropy, unsigned int, maxAnisotropy)
BINDLESS_SETTER(Flags, unsigned int, flags)
#undef BINDLESS_SETTER

/* Every kernel of a module sees its constants. */
static __inline CUresult bindlessParamSetTexRef(CUfunction kernel, int unit, bindlessTexRef ref) {
  (void)kernel, (void)unit, (void)ref;
  return CUDA_SUCCESS;
}

#ifdef __cplusplus
}
#endif

#endif
