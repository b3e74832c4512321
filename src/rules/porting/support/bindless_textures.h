// Texture and surface objects, with the interface of the references that CUDA 12 removed.
//
// On the host, a bindless::texture holds the modes and the binding, as a reference did. Device code reads a
// bindless::texture_object, into which the texture converts when it is passed to a kernel. So a launch gets
// the modes and the binding of that moment, and keeps them whatever the host does next.
//
// Device code that cannot take an argument reads NAME_object, which BINDLESS_IN_CONSTANT_MEMORY(NAME,
// STREAMS) declares. After changing only the modes of such a texture, call NAME.update(). STREAMS says where
// its readers are launched:
//
//   blocking_streams  on streams that the default one waits for; a new binding is queued on that
//   named_streams     on any stream, but each launch names it as bindless::on(stream)
//   any_streams       anywhere; a new binding waits for the device
//
// Written by `kernfit port`. This file is yours to change, and carries no licence terms.
#ifndef BINDLESS_TEXTURES_H
#define BINDLESS_TEXTURES_H

extern "C++" {
#include <cuda_runtime.h>
#include <limits.h>
#include <string.h>

#include <atomic>

namespace bindless {

class lock {
 public:
  explicit lock(std::atomic<bool>& held) : held_(held) {
    while (held_.exchange(true, std::memory_order_acquire)) continue;
  }
  ~lock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& held_;
};

enum { any_streams = -1, blocking_streams = -2, named_streams = -3 };

// What one texture or surface is bound to on one device, and the objects that were made for it.
struct binding {
  enum { kKept = 512, kReused = 16 };
  struct object {
    cudaResourceDesc resource;
    cudaTextureDesc modes;
    unsigned long long handle;
  };

  const void* owner;
  int device;  // for the record of a constant, its streams
  binding* next;
  const void* constant;  // the symbol that mirrors the owner's handle

  std::atomic<bool> busy;
  bool is_bound;
  cudaResourceDesc resource;
  size_t offset;
  unsigned long long context, mirrored;
  std::atomic<bool> is_stale;  // its constants wait for the next bindless::on
  object* objects;             // a ring, as running kernels may still read any recent one
  size_t made, first_valid;

  static std::atomic<binding*>& all() {
    static std::atomic<binding*> first(nullptr);
    return first;
  }

  static binding& of(const void* owner, int device, const void* constant = nullptr) {
    static std::atomic<bool> adding(false);
    const lock guard(adding);
    for (binding* each = all(); each; each = each->next)
      if (each->owner == owner && each->device == device && each->constant == constant) return *each;
    binding* added = new binding();
    added->owner = owner;
    added->device = device;
    added->constant = constant;
    added->next = all();
    all() = added;
    return *added;
  }

  static binding& of(const void* owner) {
    int device = 0;
    cudaGetDevice(&device);
    return of(owner, device);
  }

  void set(const cudaResourceDesc& to, size_t at) {
    const lock guard(busy);
#if CUDART_VERSION >= 12000
    unsigned long long now = 0;  // cudaDeviceReset ends a context, and its objects with it
    cudaStreamGetId(cudaStreamLegacy, &now);
    if (now != context) made = mirrored = first_valid = 0;
    context = now;
#endif
    // A new array may have the address of one that was freed, so its objects are never used again.
    if (to.resType == cudaResourceTypeArray || to.resType == cudaResourceTypeMipmappedArray)
      first_valid = made;
    memcpy(&resource, &to, sizeof to);
    offset = at;
    is_bound = to.resType != cudaResourceTypeLinear || to.res.linear.sizeInBytes > 0;
  }

  // A surface has no modes. The handle is 0 while nothing is bound.
  cudaError_t get(const cudaTextureDesc* modes, unsigned long long& handle) {
    const lock guard(busy);
    handle = 0;
    if (!is_bound) return cudaSuccess;
    object wanted;
    memset(&wanted, 0, sizeof wanted);
    memcpy(&wanted.resource, &resource, sizeof resource);
    if (modes && resource.resType != cudaResourceTypeLinear) memcpy(&wanted.modes, modes, sizeof *modes);
    if (modes) wanted.modes.readMode = modes->readMode;
    for (size_t i = made; i > first_valid && made - i < kReused; --i) {
      wanted.handle = objects[(i - 1) % kKept].handle;
      if (memcmp(&wanted, &objects[(i - 1) % kKept], sizeof wanted) == 0)
        return handle = wanted.handle, cudaSuccess;
    }
    const cudaError_t error = modes
                                  ? cudaCreateTextureObject(&wanted.handle, &resource, &wanted.modes, nullptr)
                                  : cudaCreateSurfaceObject(&wanted.handle, &resource);
    if (error != cudaSuccess) return error;
    if (!objects) objects = new object[kKept];
    object& slot = objects[made % kKept];
    if (made >= kKept) {
      if (made % (kKept / 2) == 0) cudaDeviceSynchronize();
      modes ? cudaDestroyTextureObject(slot.handle) : cudaDestroySurfaceObject(slot.handle);
    }
    memcpy(&slot, &wanted, sizeof wanted);
    ++made;
    return handle = wanted.handle, cudaSuccess;
  }

  // Makes the object, and brings the owner's constants up to date.
  cudaError_t publish(const cudaTextureDesc* modes) {
    unsigned long long handle = 0;
    cudaError_t error = get(modes, handle);
    if (error != cudaSuccess || handle == mirrored) return error;
    for (const binding* each = all(); each && error == cudaSuccess; each = each->next)
      if (each->owner == owner && each->device == named_streams) {
        is_stale = true;
      } else if (each->owner == owner && each->constant) {
        if (each->device == any_streams) cudaDeviceSynchronize();
        error = cudaMemcpyToSymbolAsync(each->constant, &handle, sizeof handle, 0, cudaMemcpyHostToDevice,
                                        cudaStreamLegacy);
        if (each->device == any_streams) cudaStreamSynchronize(cudaStreamLegacy);
      }
    mirrored = handle;
    return error;
  }
};

// The stream of one launch: kernel<<<grid, block, 0, bindless::on(stream)>>>(...). It copies new bindings
// into constant memory on that stream. A copy must follow the kernels of other streams that read the old
// value, and precede those that read the new one. The first time, the host waits for them. After that events
// order them, for as long as they are needed.
class on {
 public:
  explicit on(cudaStream_t stream) : stream_(stream), event_(nullptr) {
    int device = 0;
    cudaGetDevice(&device);
    static streams of_devices[64];
    streams& all = of_devices[device % 64];
    const lock guard(all.busy);
    user& here = all.find(stream);
    if (here.is_behind) all.follow(*all.writer, stream);
    here.is_behind = false;
    for (binding* each = binding::all(); each; each = each->next) {
      if (each->device != device || !each->is_stale.exchange(false)) continue;
      for (user* other = all.users; other != all.users + all.count; ++other)
        if (other != &here && other->is_reading && other != all.followed) all.follow(*other, stream);
      for (const binding* copy = binding::all(); copy; copy = copy->next)
        if (copy->owner == each->owner && copy->device == named_streams)
          cudaMemcpyToSymbolAsync(copy->constant, &each->mirrored, sizeof each->mirrored, 0,
                                  cudaMemcpyHostToDevice, stream);
      for (user* other = all.users; other != all.users + all.count; ++other)
        other->is_reading = false, other->is_behind = other != &here;
      all.writer = &here;
    }
    all.followed = nullptr;
    here.is_reading = true;
    here.is_recorded = all.launches_to_record > 0;
    if (here.is_recorded) --all.launches_to_record, event_ = here.last;
  }
  ~on() {
    if (event_) cudaEventRecord(event_, stream_);
  }
  operator cudaStream_t() const { return stream_; }

 private:
  struct user {
    unsigned long long id;
    cudaEvent_t last;
    bool is_recorded;  // `last` follows its latest launch
    bool is_reading;   // it has launched since the latest copy
    bool is_behind;    // it has not waited for that copy
  };

  struct streams {
    enum { kMost = 64, kRecorded = 256 };
    std::atomic<bool> busy;
    user users[kMost], *writer, *followed;
    size_t count, launches_to_record;
    unsigned long long context;

    static unsigned long long id_of(cudaStream_t stream) {
      unsigned long long id = (size_t)stream;
#if CUDART_VERSION >= 12000
      cudaStreamGetId(stream, &id);
#endif
      return id;
    }

    void wait() {
      cudaDeviceSynchronize();
      for (user& each : users) each.is_reading = each.is_behind = false;
      writer = nullptr;
    }

    // The other stream may have been destroyed, so no event can be recorded there now.
    void follow(user& other, cudaStream_t stream) {
      other.is_recorded ? (void)cudaStreamWaitEvent(stream, other.last, 0) : wait();
      followed = &other;
      launches_to_record = kRecorded;
    }

    user& find(cudaStream_t stream) {
      const unsigned long long id = id_of(stream);
      for (user* each = users; each != users + count; ++each)
        if (each->id == id) return *each;
      // cudaDeviceReset ends a context, and its events with it.
      if (context != id_of(cudaStreamLegacy)) memset(users, 0, sizeof users), count = 0, writer = nullptr;
      context = id_of(cudaStreamLegacy);
      if (count == kMost) wait(), count = 0;
      user& added = users[count++];
      if (!added.last) cudaEventCreateWithFlags(&added.last, cudaEventDisableTiming);
      added.id = id;
      added.is_behind = writer != nullptr;
      return added;
    }
  };

  cudaStream_t stream_;
  cudaEvent_t event_;
};

inline cudaResourceDesc resource_of(cudaResourceType type) {
  cudaResourceDesc resource;
  memset(&resource, 0, sizeof resource);
  resource.resType = type;
  return resource;
}

struct textureReference {
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
  int sRGB;
  unsigned int maxAnisotropy;
  cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization;
  cudaTextureReadMode readMode;

  void describe(cudaTextureDesc& modes) const {
    memset(&modes, 0, sizeof modes);
    modes.normalizedCoords = normalized;
    modes.filterMode = filterMode;
    memcpy(modes.addressMode, addressMode, sizeof addressMode);
    modes.sRGB = sRGB;
    modes.maxAnisotropy = maxAnisotropy;
    modes.mipmapFilterMode = mipmapFilterMode;
    modes.mipmapLevelBias = mipmapLevelBias;
    modes.minMipmapLevelClamp = minMipmapLevelClamp;
    modes.maxMipmapLevelClamp = maxMipmapLevelClamp;
    modes.disableTrilinearOptimization = disableTrilinearOptimization;
    modes.readMode = readMode;
  }

  cudaError_t bind(const cudaResourceDesc& resource, size_t offset = 0) const {
    cudaTextureDesc modes;
    describe(modes);
    binding& here = binding::of(this);
    here.set(resource, offset);
    return here.publish(&modes);
  }

  cudaTextureObject_t handle() const {
    cudaTextureDesc modes;
    describe(modes);
    cudaTextureObject_t result = 0;
    binding::of(this).get(&modes, result);
    return result;
  }

  void update() const {
    cudaTextureDesc modes;
    describe(modes);
    for (binding* each = binding::all(); each; each = each->next)
      if (each->owner == this && each->is_bound) {
        const int current = binding::of(this).device;
        cudaSetDevice(each->device);
        each->publish(&modes);
        cudaSetDevice(current);
      }
  }
};

template <class Element, int Shape = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct texture_object {
  cudaTextureObject_t handle;
};

template <class Element, int Shape = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct texture : textureReference {
  typedef texture_object<Element, Shape, Mode> object;

  texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
          cudaTextureAddressMode address = cudaAddressModeClamp,
          cudaChannelFormatDesc format = cudaCreateChannelDesc<Element>())
      : textureReference() {
    normalized = is_normalized;
    filterMode = filter;
    addressMode[0] = addressMode[1] = addressMode[2] = address;
    channelDesc = format;
    readMode = Mode;
  }

  operator object() const { return object{handle()}; }
};

struct surfaceReference {
  typedef cudaSurfaceObject_t object;
  cudaChannelFormatDesc channelDesc;

  operator object() const {
    cudaSurfaceObject_t result = 0;
    binding::of(this).get(nullptr, result);
    return result;
  }
};

template <class Element, int Shape = 1>
struct surface : surfaceReference {};

template <class Element, int Shape = 1>
using surface_object = cudaSurfaceObject_t;

#define BINDLESS_IN_CONSTANT_MEMORY(name, streams)          \
  static __constant__ decltype(name)::object name##_object; \
  static const bindless::binding& name##_mirror =           \
      bindless::binding::of(&name, bindless::streams, &name##_object)

// For a module that the driver API loads. bindless_driver.h finds the constant by its name.
#define BINDLESS_IN_MODULE(name)                     \
  extern "C" {                                       \
  __constant__ decltype(name)::object name##_object; \
  }                                                  \
  static_assert(true, "")

// The old functions took a reference or its address, and a format or its address.
template <class Value>
struct either {
  either(const Value& given) : value(given) {}
  either(const Value* given) : value(*given) {}
  const Value& value;
};
typedef either<textureReference> any_texture;
typedef either<cudaChannelFormatDesc> any_format;

inline size_t element_size(const cudaChannelFormatDesc& format) {
  const int bits = format.x + format.y + format.z + format.w;
  return bits > 8 ? bits / 8 : 1;
}

// A texture starts at an aligned address. Only a caller that takes the offset may pass another.
inline bool align(const void* pointer, size_t* offset, size_t& skipped) {
  int device = 0, alignment = 512;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&alignment, cudaDevAttrTextureAlignment, device);
  skipped = (size_t)pointer % alignment;
  if (offset) *offset = skipped;
  return offset || skipped == 0;
}

// A binding never reaches past its allocation, which is what makes the size optional.
inline size_t within_allocation(const void* pointer, size_t size) {
  typedef int (*address_range)(unsigned long long*, size_t*, unsigned long long);
  static void* const function = [] {
    void* found = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuMemGetAddressRange", &found, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint("cuMemGetAddressRange", &found, cudaEnableDefault);
#endif
    return found;
  }();
  unsigned long long start = 0;
  size_t length = 0;
  if (!function || ((address_range)function)(&start, &length, (size_t)pointer) != 0) return size;
  const size_t rest = start + length - (size_t)pointer;
  return size < rest ? size : rest;
}

// What a fetch gives: the element, or as many floats as it has parts. A gather gives four of one part.
float floats(...);
float1 floats(char1), floats(uchar1), floats(short1), floats(ushort1);
float2 floats(char2), floats(uchar2), floats(short2), floats(ushort2);
float4 floats(char4), floats(uchar4), floats(short4), floats(ushort4);
char4 four(char), four(signed char);
uchar4 four(unsigned char);
short4 four(short);
ushort4 four(unsigned short);
int4 four(int);
uint4 four(unsigned int);
float4 four(float);
template <class Vector>
auto four(Vector vector) -> decltype(four(vector.x));

template <class Element, cudaTextureReadMode Mode>
struct fetched {
  typedef Element type;
  typedef decltype(four(Element())) gathered;
};
template <class Element>
struct fetched<Element, cudaReadModeNormalizedFloat> {
  typedef decltype(floats(Element())) type;
  typedef float4 gathered;
};

}  // namespace bindless

inline cudaError_t cudaBindTexture(size_t* offset, bindless::any_texture tex, const void* pointer,
                                   bindless::any_format format, size_t size = UINT_MAX) {
  size_t skipped = 0;
  if (!bindless::align(pointer, offset, skipped)) return cudaErrorInvalidValue;
  size = bindless::within_allocation(pointer, size) + skipped;
  cudaResourceDesc resource = bindless::resource_of(cudaResourceTypeLinear);
  resource.res.linear.devPtr = (char*)pointer - skipped;
  resource.res.linear.desc = format.value;
  resource.res.linear.sizeInBytes = pointer ? size - size % bindless::element_size(format.value) : 0;
  return tex.value.bind(resource, skipped);
}

inline cudaError_t cudaBindTexture(size_t* offset, const bindless::textureReference& tex, const void* pointer,
                                   size_t size = UINT_MAX) {
  return cudaBindTexture(offset, &tex, pointer, &tex.channelDesc, size);
}

inline cudaError_t cudaBindTexture2D(size_t* offset, bindless::any_texture tex, const void* pointer,
                                     bindless::any_format format, size_t width, size_t height, size_t pitch) {
  size_t skipped = 0;
  if (!bindless::align(pointer, offset, skipped)) return cudaErrorInvalidValue;
  cudaResourceDesc resource = bindless::resource_of(cudaResourceTypePitch2D);
  resource.res.pitch2D.devPtr = (char*)pointer - skipped;
  resource.res.pitch2D.desc = format.value;
  resource.res.pitch2D.width = width + skipped / bindless::element_size(format.value);
  resource.res.pitch2D.height = height;
  resource.res.pitch2D.pitchInBytes = pitch;
  return tex.value.bind(resource, skipped);
}

inline cudaError_t cudaBindTexture2D(size_t* offset, const bindless::textureReference& tex,
                                     const void* pointer, size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, &tex, pointer, &tex.channelDesc, width, height, pitch);
}

// An array knows its own format.
template <class... Format>
cudaError_t cudaBindTextureToArray(bindless::any_texture tex, cudaArray_const_t array, Format...) {
  cudaResourceDesc resource = bindless::resource_of(cudaResourceTypeArray);
  resource.res.array.array = (cudaArray_t)array;
  return tex.value.bind(resource);
}

template <class... Format>
cudaError_t cudaBindTextureToMipmappedArray(bindless::any_texture tex, cudaMipmappedArray_const_t array,
                                            Format...) {
  cudaResourceDesc resource = bindless::resource_of(cudaResourceTypeMipmappedArray);
  resource.res.mipmap.mipmap = (cudaMipmappedArray_t)array;
  return tex.value.bind(resource);
}

template <class... Format>
cudaError_t cudaBindSurfaceToArray(bindless::either<bindless::surfaceReference> surf, cudaArray_const_t array,
                                   Format...) {
  cudaResourceDesc resource = bindless::resource_of(cudaResourceTypeArray);
  resource.res.array.array = (cudaArray_t)array;
  bindless::binding& here = bindless::binding::of(&surf.value);
  here.set(resource, 0);
  return here.publish(nullptr);
}

inline cudaError_t cudaUnbindTexture(bindless::any_texture tex) {
  bindless::binding::of(&tex.value).is_bound = false;
  return cudaSuccess;
}

inline cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, bindless::any_texture tex) {
  const bindless::binding& here = bindless::binding::of(&tex.value);
  *offset = here.offset;
  return here.is_bound ? cudaSuccess : cudaErrorInvalidTextureBinding;
}

inline cudaError_t cudaGetTextureReference(const bindless::textureReference** found,
                                           bindless::any_texture tex) {
  *found = &tex.value;
  return cudaSuccess;
}

inline cudaError_t cudaGetSurfaceReference(const bindless::surfaceReference** found,
                                           bindless::either<bindless::surfaceReference> surf) {
  *found = &surf.value;
  return cudaSuccess;
}

#ifdef __CUDACC__
#define BINDLESS_FETCH(name, result)                                                   \
  template <class Element, int Shape, cudaTextureReadMode Mode, class... Coordinates>  \
  __device__ __forceinline__ typename bindless::fetched<Element, Mode>::result name(   \
      bindless::texture_object<Element, Shape, Mode> tex, Coordinates... at) {         \
    return name<typename bindless::fetched<Element, Mode>::result>(tex.handle, at...); \
  }
#define BINDLESS_FETCHES(name) \
  BINDLESS_FETCH(name, type) BINDLESS_FETCH(name##Lod, type) BINDLESS_FETCH(name##Grad, type)
BINDLESS_FETCH(tex1Dfetch, type)
BINDLESS_FETCH(tex2Dgather, gathered)
BINDLESS_FETCHES(tex1D)
BINDLESS_FETCHES(tex2D)
BINDLESS_FETCHES(tex3D)
BINDLESS_FETCHES(tex1DLayered)
BINDLESS_FETCHES(tex2DLayered)
BINDLESS_FETCHES(texCubemap)
BINDLESS_FETCHES(texCubemapLayered)
#undef BINDLESS_FETCHES
#undef BINDLESS_FETCH
#endif
}

#endif
