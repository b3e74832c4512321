#pragma once

// What the rules for PyTorch extensions know of host code. A kernel's launch, the checks of its tensors and
// the binding to Python are often in three files, so each unit publishes a summary of its functions, and the
// rules follow calls through the summaries of all (extension.h). Everything here is plain data.

#include <optional>
#include <string>
#include <vector>

#include "rules/context.h"

namespace kernfit::rules::torch {

// A parameter of type at::Tensor.
struct TensorParameter {
  unsigned position = 0;
  std::string name;
  // The function does something with it that may deal with its strides: anything but to ask for its shape,
  // type, device or data, or to pass it on.
  bool may_handle_strides = false;
  report::Location raw_read;  // where it gives its data pointer to a kernel, if it does
  std::string likeness;       // the local whose pointer that is, if it was made by empty_like or its kin
  std::optional<report::Fix> fix;
};

struct HostCall {
  std::string callee;  // a key
  report::Location where;
  std::vector<std::pair<unsigned, unsigned>> tensors;  // positions: the caller's parameter, and the callee's
  std::vector<std::pair<unsigned, report::Location>> pointers;  // parameters whose data pointers it is given
  bool follows_synchronise = false;
};

// A launch or a call that puts work on the default stream.
struct DefaultStreamUse {
  report::Location where;
  std::string what;         // "this launch", "`cudaMemset`"
  bool is_reported = true;  // other uses only keep the reported ones from being moved
  std::optional<report::Fix> fix;
  bool fix_brings_torch = false;  // into a file that has nothing of PyTorch
};

// A function with the lambdas in it. A template has one summary.
struct HostFunction {
  std::string key;  // the same for a declaration and its definition
  std::string name;
  report::Location where;
  unsigned parameters = 0;
  bool takes_tensors = false;  // also in lists and optionals
  bool has_errors = false;     // so its summary may lack something
  bool sets_device = false;
  report::Location launch;  // the first
  std::vector<TensorParameter> tensors;
  std::vector<HostCall> calls;
  std::vector<DefaultStreamUse> default_stream;
  std::optional<report::Fix> guard_fix;
};

// `m.def("name", &function)`, or `m.impl(...)`.
struct Binding {
  std::string python_name;
  std::string function;  // a key
  report::Location where;
};

struct HostFunctions {
  std::vector<HostFunction> functions;
  std::vector<Binding> bindings;
};

// Nothing for a unit that neither includes PyTorch nor is built by it.
std::optional<HostFunctions> summarise_host_functions(const Context& context);

}  // namespace kernfit::rules::torch
