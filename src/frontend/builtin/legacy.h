// What later toolkits removed, so that code from CUDA 2 on can be read with any toolkit's headers. It is
// included only after an error has named something in it. A name that is an everyday word in other code,
// such as `texture`, waits for an error of its own, which defines KERNFIT_WANTS_texture.
// parser/legacy_names.cpp lists the names.
//
// An annotation "form:x" says that a declaration is what the catalog calls "name(x)".
#pragma once
#pragma clang system_header

#define KERNFIT_FORM(x) __attribute__((annotate("form:" #x)))

// The shuffles from before sm_70. Libraries are read for a later target, which hides them.
#define KERNFIT_SHUFFLES(T)                            \
  __device__ T __shfl(T, int, int = 32);               \
  __device__ T __shfl_up(T, unsigned int, int = 32);   \
  __device__ T __shfl_down(T, unsigned int, int = 32); \
  __device__ T __shfl_xor(T, int, int = 32);
struct __half;
struct __half2;
KERNFIT_SHUFFLES(int)
KERNFIT_SHUFFLES(unsigned int)
KERNFIT_SHUFFLES(long)
KERNFIT_SHUFFLES(unsigned long)
KERNFIT_SHUFFLES(long long)
KERNFIT_SHUFFLES(unsigned long long)
KERNFIT_SHUFFLES(float)
KERNFIT_SHUFFLES(double)
KERNFIT_SHUFFLES(__half)
KERNFIT_SHUFFLES(__half2)

// Removed in CUDA 10.1.
cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
cudaError_t cudaSetupArgument(const void*, size_t, size_t);
template <class T>
cudaError_t cudaSetupArgument(T, size_t);
template <class T>
cudaError_t cudaLaunch(T*);

#if CUDART_VERSION >= 12000 || defined(__KERNFIT_BUILTIN_TOOLKIT)
#ifdef KERNFIT_WANTS_mulhi
__device__ int mulhi(int, int);
__device__ unsigned int mulhi(unsigned int, unsigned int);
#endif
#ifdef KERNFIT_WANTS_mul64hi
__device__ long long mul64hi(long long, long long);
__device__ unsigned long long mul64hi(unsigned long long, unsigned long long);
#endif
#ifdef KERNFIT_WANTS_mul24
__device__ int mul24(int, int);
#endif
#ifdef KERNFIT_WANTS_umul24
__device__ unsigned int umul24(unsigned int, unsigned int);
#endif
#ifdef KERNFIT_WANTS_float_as_int
__device__ int float_as_int(float);
#endif
#ifdef KERNFIT_WANTS_int_as_float
__device__ float int_as_float(int);
#endif
#ifdef KERNFIT_WANTS_float_as_uint
__device__ unsigned int float_as_uint(float);
#endif
#ifdef KERNFIT_WANTS_uint_as_float
__device__ float uint_as_float(unsigned int);
#endif
#ifdef KERNFIT_WANTS_saturate
__device__ float saturate(float);
#endif
#ifdef KERNFIT_WANTS_float2int
__device__ int float2int(float, cudaRoundMode = cudaRoundZero);
#endif
#ifdef KERNFIT_WANTS_float2uint
__device__ unsigned int float2uint(float, cudaRoundMode = cudaRoundZero);
#endif
#ifdef KERNFIT_WANTS_int2float
__device__ float int2float(int, cudaRoundMode = cudaRoundNearest);
#endif
#ifdef KERNFIT_WANTS_uint2float
__device__ float uint2float(unsigned int, cudaRoundMode = cudaRoundNearest);
#endif

enum cudaOutputMode { cudaKeyValuePair, cudaCSV };
typedef cudaOutputMode cudaOutputMode_t;
#define cudaDevicePropDontCare \
  {                            \
  }

struct textureReference {
  int normalized, sRGB, disableTrilinearOptimization;
  cudaTextureFilterMode filterMode, mipmapFilterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
  unsigned int maxAnisotropy;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
};
struct surfaceReference {
  cudaChannelFormatDesc channelDesc;
};

// The C functions take the address of a reference, and the C++ ones the reference itself.
template <class R, class... A>
cudaError_t cudaBindTexture(size_t*, const R&, const void*, A...);
template <class R, class... A>
cudaError_t cudaBindTexture2D(size_t*, const R&, const void*, A...);
template <class R, class... A>
cudaError_t cudaBindTextureToArray(const R&, const cudaArray*, A...);
template <class R, class... A>
cudaError_t cudaBindTextureToMipmappedArray(const R&, const cudaMipmappedArray*, A...);
template <class R, class... A>
cudaError_t cudaBindSurfaceToArray(const R&, const cudaArray*, A...);
template <class R>
cudaError_t cudaUnbindTexture(const R&);
template <class R>
cudaError_t cudaGetTextureAlignmentOffset(size_t*, const R&);
cudaError_t cudaGetTextureReference(const textureReference**, const void*);
cudaError_t cudaGetSurfaceReference(const surfaceReference**, const void*);

#ifdef KERNFIT_WANTS_texture
template <class T, int Shape = 1, cudaTextureReadMode Mode = cudaReadModeElementType>
struct texture : textureReference {
  texture(int = 0, cudaTextureFilterMode = cudaFilterModePoint, cudaTextureAddressMode = cudaAddressModeClamp,
          cudaChannelFormatDesc = {});
};

// A fetch gives the element, or as many floats as the element has parts.
namespace __kernfit {
template <class T>
auto parts(T t, int) -> decltype(t.w, float4());
template <class T>
auto parts(T t, long) -> decltype(t.y, float2());
template <class T>
float parts(T, ...);
template <class T, cudaTextureReadMode>
struct fetched {
  typedef T type;
};
template <class T>
struct fetched<T, cudaReadModeNormalizedFloat> {
  typedef decltype(parts(T(), 0)) type;
};
template <class T>
struct gathered {
  T x, y, z, w;
  template <class Vector>
  operator Vector() const;
};
}  // namespace __kernfit

#define KERNFIT_FETCH(name, ...)                          \
  template <class T, int Shape, cudaTextureReadMode Mode> \
  KERNFIT_FORM(texture)                                   \
  __device__ typename __kernfit::fetched<T, Mode>::type name(texture<T, Shape, Mode>, __VA_ARGS__);
#define KERNFIT_FETCHES(name, Gradient, ...)   \
  KERNFIT_FETCH(name, __VA_ARGS__)             \
  KERNFIT_FETCH(name##Lod, __VA_ARGS__, float) \
  KERNFIT_FETCH(name##Grad, __VA_ARGS__, Gradient, Gradient)
KERNFIT_FETCH(tex1Dfetch, int)
KERNFIT_FETCHES(tex1D, float, float)
KERNFIT_FETCHES(tex2D, float2, float, float)
KERNFIT_FETCHES(tex3D, float4, float, float, float)
KERNFIT_FETCHES(tex1DLayered, float, float, int)
KERNFIT_FETCHES(tex2DLayered, float2, float, float, int)
KERNFIT_FETCHES(texCubemap, float4, float, float, float)
KERNFIT_FETCHES(texCubemapLayered, float4, float, float, float, int)
template <class T, int Shape, cudaTextureReadMode Mode>
KERNFIT_FORM(texture)
__device__ __kernfit::gathered<float> tex2Dgather(texture<T, Shape, Mode>, float, float, int = 0);
#endif

#ifdef KERNFIT_WANTS_surface
template <class T, int Shape = 1>
struct surface : surfaceReference {};

#define KERNFIT_SURFACE(name, ...)                                            \
  template <class T, int Shape>                                               \
  KERNFIT_FORM(surface)                                                       \
  __device__ void name##read(T*, surface<void, Shape>, __VA_ARGS__,           \
                             cudaSurfaceBoundaryMode = cudaBoundaryModeTrap); \
  template <class T, int Shape>                                               \
  KERNFIT_FORM(surface)                                                       \
  __device__ T name##read(surface<void, Shape>, __VA_ARGS__,                  \
                          cudaSurfaceBoundaryMode = cudaBoundaryModeTrap);    \
  template <class T, int Shape>                                               \
  KERNFIT_FORM(surface)                                                       \
  __device__ void name##write(T, surface<void, Shape>, __VA_ARGS__,           \
                              cudaSurfaceBoundaryMode = cudaBoundaryModeTrap);
KERNFIT_SURFACE(surf1D, int)
KERNFIT_SURFACE(surf2D, int, int)
KERNFIT_SURFACE(surf3D, int, int, int)
KERNFIT_SURFACE(surf1DLayered, int, int)
KERNFIT_SURFACE(surf2DLayered, int, int, int)
KERNFIT_SURFACE(surfCubemap, int, int, int)
KERNFIT_SURFACE(surfCubemapLayered, int, int, int)
#endif
#endif

#if CUDART_VERSION >= 13000 || defined(__KERNFIT_BUILTIN_TOOLKIT)
cudaError_t cudaThreadSynchronize();
cudaError_t cudaThreadExit();
cudaError_t cudaThreadSetLimit(cudaLimit, size_t);
cudaError_t cudaThreadGetLimit(size_t*, cudaLimit);
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache);
cudaError_t cudaThreadGetCacheConfig(cudaFuncCache*);
cudaError_t cudaSetDoubleForDevice(double*);
cudaError_t cudaSetDoubleForHost(double*);

struct cudaLaunchParams {
  void* func;
  dim3 gridDim, blockDim;
  void** args;
  size_t sharedMem;
  cudaStream_t stream;
};
cudaError_t cudaLaunchCooperativeKernelMultiDevice(cudaLaunchParams*, unsigned int, unsigned int = 0);
constexpr unsigned int cudaCooperativeLaunchMultiDeviceNoPreSync = 1,
                       cudaCooperativeLaunchMultiDeviceNoPostSync = 2;
constexpr cudaDeviceAttr cudaDevAttrCooperativeMultiDeviceLaunch = cudaDeviceAttr(96);
constexpr cudaDeviceAttr cudaDevAttrMaxTimelineSemaphoreInteropSupported = cudaDeviceAttr(114);

KERNFIT_FORM(device) cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = 0);
KERNFIT_FORM(device) cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int);
// cuda.h may come later, or not at all.
template <class Context>
KERNFIT_FORM(device)
auto cuCtxCreate_v4(Context* context, unsigned int, int) -> decltype(cuCtxDestroy_v2(*context));

#define KERNFIT_NO_EDGES KERNFIT_FORM(without - edge - data) cudaError_t
KERNFIT_NO_EDGES cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t*, const cudaGraphNode_t*,
                                          size_t);
KERNFIT_NO_EDGES cudaGraphRemoveDependencies(cudaGraph_t, const cudaGraphNode_t*, const cudaGraphNode_t*,
                                             size_t);
KERNFIT_NO_EDGES cudaGraphGetEdges(cudaGraph_t, cudaGraphNode_t*, cudaGraphNode_t*, size_t*);
KERNFIT_NO_EDGES cudaGraphNodeGetDependencies(cudaGraphNode_t, cudaGraphNode_t*, size_t*);
KERNFIT_NO_EDGES cudaGraphNodeGetDependentNodes(cudaGraphNode_t, cudaGraphNode_t*, size_t*);
KERNFIT_NO_EDGES cudaGraphAddNode(cudaGraphNode_t*, cudaGraph_t, const cudaGraphNode_t*, size_t,
                                  struct cudaGraphNodeParams*);
KERNFIT_NO_EDGES cudaStreamUpdateCaptureDependencies(cudaStream_t, cudaGraphNode_t*, size_t,
                                                     unsigned int = 0);
KERNFIT_NO_EDGES cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus*, unsigned long long*,
                                          cudaGraph_t*, const cudaGraphNode_t**, size_t*);

namespace thrust {
#ifdef KERNFIT_WANTS_thrust_unary_function
template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};
#endif
#ifdef KERNFIT_WANTS_thrust_binary_function
template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};
#endif
#ifdef KERNFIT_WANTS_thrust_identity
template <class T = void>
struct identity {
  template <class Value>
  __host__ __device__ Value operator()(Value) const;
};
#endif
}  // namespace thrust

#define KERNFIT_CUB_OPERATOR(name, Result)             \
  struct name {                                        \
    template <class T, class U>                        \
    __host__ __device__ Result operator()(T, U) const; \
  };
namespace cub {
#ifdef KERNFIT_WANTS_cub_Sum
KERNFIT_CUB_OPERATOR(Sum, T)
#endif
#ifdef KERNFIT_WANTS_cub_Max
KERNFIT_CUB_OPERATOR(Max, T)
#endif
#ifdef KERNFIT_WANTS_cub_Min
KERNFIT_CUB_OPERATOR(Min, T)
#endif
#ifdef KERNFIT_WANTS_cub_Equality
KERNFIT_CUB_OPERATOR(Equality, bool)
#endif
#define KERNFIT_CUB_ITERATOR(name)                  \
  template <class T = void*, class...>              \
  struct name {                                     \
    template <class... Arguments>                   \
    __host__ __device__ name(Arguments...);         \
    __host__ __device__ T operator*() const;        \
    __host__ __device__ T operator[](long) const;   \
    __host__ __device__ name operator+(long) const; \
  };
#ifdef KERNFIT_WANTS_cub_TransformInputIterator
KERNFIT_CUB_ITERATOR(TransformInputIterator)
#endif
#ifdef KERNFIT_WANTS_cub_CountingInputIterator
KERNFIT_CUB_ITERATOR(CountingInputIterator)
#endif
#ifdef KERNFIT_WANTS_cub_ConstantInputIterator
KERNFIT_CUB_ITERATOR(ConstantInputIterator)
#endif
}  // namespace cub
#endif
