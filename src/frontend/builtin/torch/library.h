// Registering operators, autograd functions, and the stable ABI.
#pragma once

#include "tensor.h"

namespace c10 {
struct IValue {
  IValue();
  template <class T> IValue(const T&);
  template <class T> T to() const;
  at::Tensor toTensor() const;
  int64_t toInt() const;
  double toDouble() const;
  bool toBool() const, isNone() const;
  std::string toStringRef() const;
  std::vector<int64_t> toIntVector() const, toIntList() const;
};
enum class DispatchKey { CPU, CUDA, Meta, Autograd, AutogradCUDA, Autocast, CompositeExplicitAutograd, CompositeImplicitAutograd };
}  // namespace c10

namespace torch {

struct Library {
  Library &def(__Any, ...), &def(__Any, __Any, ...), &impl(__Any, __Any, ...), &set_python_module(__Any, ...);
};
struct RegisterOperators { RegisterOperators(...); RegisterOperators&& op(__Any, ...) &&; };
struct CustomClassHolder : intrusive_ptr_target {};
template <class Function> Function wrap_pybind_function(Function);
namespace jit { using torch::CustomClassHolder, torch::RegisterOperators; }
namespace cuda { bool is_available(); size_t device_count(); void synchronize(int64_t = -1); }

namespace autograd {
using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = variable_list;
struct AutogradContext {
  std::map<std::string, IValue> saved_data;
  void save_for_backward(variable_list), mark_dirty(const variable_list&), mark_non_differentiable(const variable_list&),
      set_materialize_grads(bool);
  variable_list get_saved_variables() const;
  bool needs_input_grad(size_t) const;
};
template <class T>
struct Function {
  template <class Derived = T, class... Arguments>
  static auto apply(Arguments&&... arguments) -> decltype(Derived::forward(nullptr, arguments...));
};
bool any_variable_requires_grad(const variable_list&);
void increment_version(const Tensor&);
}  // namespace autograd

}  // namespace torch

#define TORCH_LIBRARY(space, m) static void C10_ANONYMOUS_VARIABLE(TORCH_LIBRARY_init_)(torch::Library& m)
#define TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define TORCH_LIBRARY_IMPL(space, key, m) TORCH_LIBRARY(space, m)
#define TORCH_FN(...) __VA_ARGS__
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
