#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>

#include "rules/checks.h"
#include "rules/torch/host_functions.h"

namespace kernfit::rules::torch {

// The host functions of all units, joined into one call graph. The facts must outlive it.
class Extension {
 public:
  struct Entry {
    const Binding& binding;
    const HostFunction& function;
  };

  explicit Extension(llvm::ArrayRef<Published<HostFunctions>> units);

  // Each definition once.
  llvm::ArrayRef<const HostFunction*> functions() const { return functions_; }
  // The functions that Python can call.
  llvm::ArrayRef<Entry> entries() const { return entries_; }
  // Null if its definition was not read.
  const HostFunction* callee(const HostCall& call) const { return callees_.lookup(&call); }

  // `root` and all that it calls, directly or not, by way of the calls that pass the test.
  using Follows = llvm::function_ref<bool(const HostCall&, const HostFunction& callee)>;
  std::vector<const HostFunction*> reached_from(const HostFunction& root, Follows follows = nullptr) const;
  // Whether it, or something that it calls, launches a kernel.
  bool launches(const HostFunction& function) const { return launching_.contains(&function); }

  // The functions that pass the test, and all that lead to one by way of the calls that `follows` allows.
  using Functions = llvm::DenseSet<const HostFunction*>;
  Functions leading_to(llvm::function_ref<bool(const HostFunction&)> test, Follows follows = nullptr) const;

 private:
  const HostFunction* find(llvm::StringRef key, const report::Location& from) const;

  std::vector<const HostFunction*> functions_;
  std::vector<Entry> entries_;
  llvm::StringMap<std::vector<const HostFunction*>> by_key_;
  llvm::DenseMap<const HostCall*, const HostFunction*> callees_;
  Functions launching_;
};

// The checks of a rule that judges extensions.
template <Findings (*judge)(const Project&, const Extension&)>
Checks across_extension() {
  return across_files<HostFunctions, summarise_host_functions,
                      [](const Project& project, llvm::ArrayRef<Published<HostFunctions>> units) {
                        return judge(project, Extension(units));
                      }>();
}

}  // namespace kernfit::rules::torch
