// pybind11, which PyTorch carries.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "macros.h"

namespace pybind11 {

using ssize_t = long;

// Any Python object.
struct object {
  template <class... Arguments> object(const Arguments&...);
  template <class... Arguments> object operator()(const Arguments&...) const;
  template <class Key> object operator[](const Key&) const;
  template <class T> T cast() const;
  object attr(const char*) const, doc() const, *begin() const, *end() const;
  void append(object) const;
  size_t size() const;
  bool is_none() const, contains(object) const;
};
using handle = object;
#define __KERNFIT_OBJECT(name) struct name : object { using object::object; };
__KERNFIT_OBJECT(none) __KERNFIT_OBJECT(bool_) __KERNFIT_OBJECT(int_) __KERNFIT_OBJECT(float_) __KERNFIT_OBJECT(str)
__KERNFIT_OBJECT(bytes) __KERNFIT_OBJECT(tuple) __KERNFIT_OBJECT(list) __KERNFIT_OBJECT(dict) __KERNFIT_OBJECT(function)
__KERNFIT_OBJECT(capsule) __KERNFIT_OBJECT(arg) __KERNFIT_OBJECT(kw_only) __KERNFIT_OBJECT(is_operator)
__KERNFIT_OBJECT(module_local) __KERNFIT_OBJECT(gil_scoped_release) __KERNFIT_OBJECT(gil_scoped_acquire)

struct buffer_info { void* ptr; ssize_t size, ndim, itemsize; std::vector<ssize_t> shape, strides; };
struct array : object {
  enum { c_style = 1, f_style = 2, forcecast = 16 };
  using object::object;
  buffer_info request(bool = false) const;
  ssize_t ndim() const, shape(ssize_t) const;
};
template <class T, int = array::forcecast>
struct array_t : array { using array::array; const T* data(...) const; T* mutable_data(...); };

#define __KERNFIT_DEFINER(Self, name) template <class... Arguments> Self& name(Arguments&&...);
struct module_ : object {
  __KERNFIT_DEFINER(module_, def) __KERNFIT_DEFINER(module_, def_submodule)
  static module_ import(const char*);
};
using module = module_;
template <class... Types>
struct class_ : object {
  using object::object;
  __KERNFIT_DEFINER(class_, def) __KERNFIT_DEFINER(class_, def_static) __KERNFIT_DEFINER(class_, def_readwrite)
  __KERNFIT_DEFINER(class_, def_readonly) __KERNFIT_DEFINER(class_, def_property)
  __KERNFIT_DEFINER(class_, def_property_readonly) __KERNFIT_DEFINER(class_, value) __KERNFIT_DEFINER(class_, export_values)
};
template <class T> using enum_ = class_<T>;
template <class... Guards> struct call_guard {};
enum class return_value_policy { automatic, take_ownership, copy, move, reference, reference_internal };
template <class... Parameters> object init(...);
template <class... Items> tuple make_tuple(const Items&...);
template <class T> T cast(const object&);
object cast(const object&);
size_t len(const object&);
namespace literals { arg operator""_a(const char*, size_t); }

}  // namespace pybind11

#define PYBIND11_MODULE(name, m, ...) static void C10_CONCATENATE(pybind11_init_, name)(::pybind11::module_& m)
