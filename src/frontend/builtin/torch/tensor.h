// Tensors, their options and their accessors.
#pragma once

// What PyTorch's headers include, and extensions therefore leave out.
#include <algorithm>
#include <array>
#include <cfloat>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "dispatch.h"
#include "operations.h"

struct THCState;

namespace caffe2 {
struct TypeMeta {
  template <class T> static TypeMeta Make();
  c10::ScalarType toScalarType() const;
  size_t itemsize() const;
  std::string_view name() const;
};
bool operator==(TypeMeta, TypeMeta), operator==(TypeMeta, c10::ScalarType), operator==(c10::ScalarType, TypeMeta);
bool operator!=(TypeMeta, TypeMeta), operator!=(TypeMeta, c10::ScalarType), operator!=(c10::ScalarType, TypeMeta);
}  // namespace caffe2

namespace c10 {

// A parameter that takes any argument, also a braced list.
struct __Any {
  __Any();
  __Any(std::initializer_list<__Any>);
  template <class T> __Any(const T&);
};

using std::make_optional, std::nullopt, std::nullopt_t, std::optional, std::string_view;
ScalarType typeMetaToScalarType(caffe2::TypeMeta);
caffe2::TypeMeta scalarTypeToTypeMeta(ScalarType);
template <class T> std::vector<T> irange(T end);
template <class T, class U> std::vector<U> irange(T begin, U end);

template <class T>
struct ArrayRef {
  using value_type = T;
  ArrayRef();
  ArrayRef(const T&);
  ArrayRef(const T*, size_t);
  ArrayRef(const T*, const T*);
  ArrayRef(const std::initializer_list<T>&);
  ArrayRef(const std::vector<T>&);
  template <size_t N> ArrayRef(const std::array<T, N>&);
  template <size_t N> ArrayRef(const T (&)[N]);
  const T *begin() const, *end() const, *data() const;
  const T &operator[](size_t) const, &at(size_t) const, &front() const, &back() const;
  size_t size() const;
  bool empty() const, equals(ArrayRef) const;
  ArrayRef slice(size_t, size_t = 0) const;
  std::vector<T> vec() const;
  friend bool operator==(ArrayRef, ArrayRef) { return true; }
  friend bool operator!=(ArrayRef, ArrayRef) { return true; }
};
using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;
using SymInt = int64_t;
using SymIntArrayRef = IntArrayRef;
using OptionalIntArrayRef = optional<IntArrayRef>;
template <class T, unsigned = 0> using SmallVector = std::vector<T>;
template <class T> using List = std::vector<T>;
using DimVector = std::vector<int64_t>;
int64_t multiply_integers(__Any, ...), maybe_wrap_dim(int64_t, int64_t, bool = true);

struct intrusive_ptr_target {};
template <class T> using intrusive_ptr = std::shared_ptr<T>;
template <class T, class... Arguments> intrusive_ptr<T> make_intrusive(Arguments&&...);
template <class T> struct MaybeOwned { const T &operator*() const, *operator->() const; };

enum class DeviceType : int8_t { CPU, CUDA, HIP, XLA, XPU, MPS, Meta, PrivateUse1, COMPILE_TIME_MAX_DEVICE_TYPES };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kHIP = DeviceType::HIP, kXLA = DeviceType::XLA,
    kXPU = DeviceType::XPU, kMPS = DeviceType::MPS, kMeta = DeviceType::Meta, kPrivateUse1 = DeviceType::PrivateUse1;
std::string DeviceTypeName(DeviceType, bool = false);
using DeviceIndex = int8_t;

struct Device {
  using Type = DeviceType;
  Device(DeviceType, DeviceIndex = -1);
  Device(const std::string&);
  DeviceType type() const;
  DeviceIndex index() const;
  bool is_cuda() const, is_cpu() const, has_index() const, operator==(const Device&) const, operator!=(const Device&) const;
  std::string str() const;
};

enum class Layout : int8_t { Strided, Sparse, SparseCsr };
constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse, kSparseCsr = Layout::SparseCsr;
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

struct Scalar {
  Scalar();
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, double> || is_complex<T>::value>> Scalar(T);
  template <class T> T to() const;
  float toFloat() const;
  double toDouble() const;
  int toInt() const;
  int64_t toLong() const;
  bool toBool() const, isFloatingPoint() const;
};

struct TensorOptions {
  TensorOptions();
  TensorOptions(ScalarType);
  TensorOptions(caffe2::TypeMeta);
  TensorOptions(Device);
  TensorOptions(DeviceType);
  TensorOptions dtype(__Any) const, device(__Any, ...) const, device_index(__Any) const, layout(__Any) const,
      requires_grad(__Any) const, pinned_memory(__Any) const, memory_format(__Any) const;
  template <class T> TensorOptions dtype() const;
  caffe2::TypeMeta dtype() const;
  Device device() const;
};
TensorOptions dtype(ScalarType), dtype(caffe2::TypeMeta), device(Device), layout(Layout), requires_grad(bool = true);
template <class T> TensorOptions dtype();

struct DataPtr { void* get() const; };
struct Allocator { DataPtr allocate(size_t); void *raw_allocate(size_t), raw_deallocate(void*); };
struct Storage { void* data() const; DataPtr& data_ptr() const; size_t nbytes() const; };

struct Stream { Device device() const; DeviceIndex device_index() const; int64_t id() const; };
struct DeviceGuard { explicit DeviceGuard(Device); void reset_device(Device), set_index(DeviceIndex); };
struct OptionalDeviceGuard { OptionalDeviceGuard(); explicit OptionalDeviceGuard(optional<Device>); void reset_device(Device); };
struct StreamGuard { explicit StreamGuard(Stream); };
struct InferenceMode { InferenceMode(bool = true); };

#define __KERNFIT_PRINTABLE(T) std::ostream& operator<<(std::ostream&, T);
__KERNFIT_PRINTABLE(ScalarType) __KERNFIT_PRINTABLE(DeviceType) __KERNFIT_PRINTABLE(const Device&)
__KERNFIT_PRINTABLE(const Half&) __KERNFIT_PRINTABLE(const BFloat16&) __KERNFIT_PRINTABLE(IntArrayRef)

}  // namespace c10

namespace caffe2 { __KERNFIT_PRINTABLE(TypeMeta) }

namespace at {

template <class T> struct DefaultPtrTraits { using PtrType = T*; };
template <class T> struct RestrictPtrTraits { using PtrType = T* __restrict__; };

#define __KERNFIT_ACCESSOR(Name)                                                                              \
  template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits, class Index = int64_t>    \
  struct Name {                                                                                               \
    using Element = std::conditional_t<N == 1, T&, TensorAccessor<T, N - 1, PtrTraits, Index>>;               \
    using ConstElement = std::conditional_t<N == 1, const T&, const TensorAccessor<T, N - 1, PtrTraits, Index>>; \
    template <class Size> C10_HOST_DEVICE Name(T*, const Size* sizes, const Size* strides);                   \
    C10_HOST_DEVICE Element operator[](Index);                                                                \
    C10_HOST_DEVICE ConstElement operator[](Index) const;                                                     \
    C10_HOST_DEVICE Index size(Index) const, stride(Index) const;                                             \
    C10_HOST_DEVICE T* data() const;                                                                          \
    IntArrayRef sizes() const, strides() const;                                                               \
    Name transpose(Index, Index) const;                                                                       \
  };
__KERNFIT_ACCESSOR(TensorAccessor)
__KERNFIT_ACCESSOR(GenericPackedTensorAccessor)
template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, PtrTraits, Index>;
template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, PtrTraits, int32_t>;
template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, PtrTraits, int64_t>;

// What Tensor::type() gives.
struct DeprecatedTypeProperties {
  bool is_cuda() const, is_sparse() const;
  bool operator==(const DeprecatedTypeProperties&) const, operator!=(const DeprecatedTypeProperties&) const;
  ScalarType scalarType() const;
  DeviceType device_type() const;
  DeprecatedTypeProperties& toScalarType(ScalarType) const;
  TensorOptions options(int = -1) const;
  std::string toString() const;
  operator TensorOptions() const;
};

class Tensor;
using TensorList = ArrayRef<Tensor>;
using __Pair = std::tuple<Tensor, Tensor>;

// Declares each name with any arguments after `first`, of which three may be braced lists.
#define __KERNFIT_OVERLOADS(Result, qualifier, names, ...)                   \
  __Same<Result(__VA_ARGS__) qualifier> names;                               \
  __Same<Result(__VA_ARGS__ __VA_OPT__(,) __Any) qualifier> names;           \
  __Same<Result(__VA_ARGS__ __VA_OPT__(,) __Any, __Any) qualifier> names;    \
  __Same<Result(__VA_ARGS__ __VA_OPT__(,) __Any, __Any, __Any, ...) qualifier> names;
template <class T> using __Same = T;

class Tensor {
 public:
  Tensor();
  Tensor(const Tensor&);
  ~Tensor();
  Tensor &operator=(const Tensor&), &operator=(const Scalar&);

  void *data_ptr() const, *mutable_data_ptr() const;
  const void* const_data_ptr() const;
  template <class T> T* data_ptr() const;
  template <class T> T* mutable_data_ptr() const;
  template <class T> const T* const_data_ptr() const;
  template <class T> T* data() const;
  Tensor data() const;
  template <class T> T item() const;
  Scalar item() const;
  template <class T, size_t N> TensorAccessor<T, N> accessor() const;
  template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits>
  PackedTensorAccessor32<T, N, PtrTraits> packed_accessor32() const;
  template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits>
  PackedTensorAccessor64<T, N, PtrTraits> packed_accessor64() const;
  template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits, class Index = int64_t>
  GenericPackedTensorAccessor<T, N, PtrTraits, Index> generic_packed_accessor() const;
  template <class T, size_t N, template <class> class PtrTraits = DefaultPtrTraits, class Index = int64_t>
  GenericPackedTensorAccessor<T, N, PtrTraits, Index> packed_accessor() const;

  int64_t dim() const, ndimension() const, numel() const, size(int64_t) const, stride(int64_t) const,
      storage_offset() const, element_size() const, sym_size(int64_t) const, sym_numel() const, _version() const;
  size_t nbytes() const, itemsize() const, use_count() const;
  IntArrayRef sizes() const, strides() const, sym_sizes() const;
  ScalarType scalar_type() const;
  caffe2::TypeMeta dtype() const;
  DeprecatedTypeProperties& type() const;
  Device device() const;
  DeviceIndex get_device() const;
  Layout layout() const;
  TensorOptions options() const;
  const Storage& storage() const;
  std::string toString() const;
  MemoryFormat suggest_memory_format(bool = false) const;
  bool defined() const, is_cuda() const, is_cpu() const, is_meta() const, is_sparse() const, is_quantized() const,
      is_complex() const, is_floating_point() const, is_signed() const, is_pinned() const, has_storage() const,
      requires_grad() const, is_non_overlapping_and_dense() const, is_same(const Tensor&) const,
      is_same_size(const Tensor&) const, equal(const Tensor&) const, allclose(const Tensor&, ...) const;
  bool is_contiguous(MemoryFormat = MemoryFormat::Contiguous) const;
  Tensor contiguous(MemoryFormat = MemoryFormat::Contiguous) const;
  MaybeOwned<Tensor> expect_contiguous(MemoryFormat = MemoryFormat::Contiguous) const;
  Tensor &grad() const, &mutable_grad() const;
  void reset(), record_stream(Stream) const, backward(...) const;

  __KERNFIT_OVERLOADS(Tensor, const, __KERNFIT_OPERATIONS)
  __KERNFIT_OVERLOADS(Tensor, const, __KERNFIT_METHODS)
  __KERNFIT_OVERLOADS(Tensor&, const, __KERNFIT_IN_PLACE_METHODS)
  __KERNFIT_OVERLOADS(__Pair, const, __KERNFIT_PAIR_OPERATIONS)
  __KERNFIT_OVERLOADS(std::vector<Tensor>, const, __KERNFIT_LIST_OPERATIONS)
  Tensor max() const, min() const, max(const Tensor&) const, min(const Tensor&) const;
  __Pair max(int64_t, bool = false) const, min(int64_t, bool = false) const;
  Tensor operator[](__Any) const, operator-() const, operator~() const;
  Tensor &operator+=(__Any), &operator-=(__Any), &operator*=(__Any), &operator/=(__Any), &operator&=(__Any), &operator|=(__Any);
};
using TensorBase = Tensor;
__KERNFIT_PRINTABLE(const Tensor&)

__KERNFIT_OVERLOADS(Tensor, , __KERNFIT_OPERATIONS, const Tensor&)
__KERNFIT_OVERLOADS(Tensor, , __KERNFIT_FUNCTIONS, const Tensor&)
__KERNFIT_OVERLOADS(Tensor, , __KERNFIT_FACTORIES, __Any)
__KERNFIT_OVERLOADS(__Pair, , __KERNFIT_PAIR_OPERATIONS, const Tensor&)
__KERNFIT_OVERLOADS(std::vector<Tensor>, , __KERNFIT_LIST_OPERATIONS, const Tensor&)
Tensor max(const Tensor&), min(const Tensor&), max(const Tensor&, const Tensor&), min(const Tensor&, const Tensor&);
__Pair max(const Tensor&, int64_t, bool = false), min(const Tensor&, int64_t, bool = false), _unique(const Tensor&, ...);
std::tuple<Tensor, Tensor, Tensor> _unique2(const Tensor&, ...), unique_dim(const Tensor&, ...), unique_consecutive(const Tensor&, ...);
std::vector<Tensor> meshgrid(TensorList, ...), broadcast_tensors(TensorList);
int64_t numel(const Tensor&), size(const Tensor&, int64_t);
bool equal(const Tensor&, const Tensor&), allclose(const Tensor&, const Tensor&, ...), is_floating_point(const Tensor&);
optional<Device> device_of(const Tensor&), device_of(const optional<Tensor>&), device_of(TensorList);
MaybeOwned<Tensor> borrow_from_optional_tensor(const optional<Tensor>&);

#define __KERNFIT_TENSOR_OPERATOR(op) \
  Tensor operator op(const Tensor&, const Tensor&), operator op(const Tensor&, const Scalar&), operator op(const Scalar&, const Tensor&);
__KERNFIT_TENSOR_OPERATOR(+) __KERNFIT_TENSOR_OPERATOR(-) __KERNFIT_TENSOR_OPERATOR(*) __KERNFIT_TENSOR_OPERATOR(/)
__KERNFIT_TENSOR_OPERATOR(%) __KERNFIT_TENSOR_OPERATOR(&) __KERNFIT_TENSOR_OPERATOR(|) __KERNFIT_TENSOR_OPERATOR(^)
__KERNFIT_TENSOR_OPERATOR(<) __KERNFIT_TENSOR_OPERATOR(<=) __KERNFIT_TENSOR_OPERATOR(>) __KERNFIT_TENSOR_OPERATOR(>=)
__KERNFIT_TENSOR_OPERATOR(==) __KERNFIT_TENSOR_OPERATOR(!=)

namespace indexing {
struct Slice { Slice(__Any = {}, __Any = {}, __Any = {}); };
constexpr nullopt_t None = nullopt;
constexpr struct EllipsisIndexType {} Ellipsis;
}  // namespace indexing

// The checks of ATen/TensorUtils.h.
using CheckedFrom = const char*;
struct TensorArg {
  TensorArg(const Tensor&, const char* name, int position);
  const Tensor &operator*() const, *operator->() const;
};
void checkAllSameGPU(CheckedFrom, ArrayRef<TensorArg>), checkAllSameType(CheckedFrom, ArrayRef<TensorArg>),
    checkAllContiguous(CheckedFrom, ArrayRef<TensorArg>), checkAllDefined(CheckedFrom, ArrayRef<TensorArg>),
    checkContiguous(CheckedFrom, const TensorArg&), checkDeviceType(CheckedFrom, TensorList, DeviceType);
__Same<void(CheckedFrom, const TensorArg&, __Any, ...)> checkDim, checkDimRange, checkNumel, checkSameGPU,
    checkSameSize, checkSameType, checkScalarType, checkScalarTypes, checkSize;

struct Context {
  bool deterministicAlgorithms() const, allowTF32CuBLAS() const;
  void alertNotDeterministic(string_view);
  THCState* lazyInitCUDA();
};
Context& globalContext();
struct Generator { template <class T> T* get() const; void set_current_seed(uint64_t); };
struct GradMode { static bool is_enabled(); };
struct NoGradGuard { NoGradGuard(); };
struct AutoDispatchBelowADInplaceOrView { AutoDispatchBelowADInplaceOrView(); };
int get_num_threads(), get_thread_num();
template <class Body> void parallel_for(int64_t begin, int64_t end, int64_t grain, const Body&);
namespace internal { constexpr int64_t GRAIN_SIZE = 32768; }
namespace native {}
namespace cuda {}

}  // namespace at

namespace torch {
using namespace at;
using Dtype = ScalarType;
constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong, kFloat16 = kHalf,
    kFloat32 = kFloat, kFloat64 = kDouble, kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong,
    kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;
namespace headeronly { using namespace at; }
}  // namespace torch
