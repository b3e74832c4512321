#include "rules/torch/extension.h"

#include <llvm/ADT/SetVector.h>

#include <algorithm>

namespace kernfit::rules::torch {

Extension::Extension(llvm::ArrayRef<Published<HostFunctions>> units) {
  for (const auto& [unit, facts] : units)
    for (const HostFunction& function : facts.functions) {
      std::vector<const HostFunction*>& known = by_key_[function.key];
      if (llvm::any_of(known, [&](const HostFunction* other) { return other->where == function.where; }))
        continue;
      known.push_back(&function);
      functions_.push_back(&function);
    }
  for (const auto& [unit, facts] : units)
    for (const Binding& binding : facts.bindings)
      if (const HostFunction* function = find(binding.function, binding.where))
        entries_.push_back({binding, *function});
  for (const HostFunction* function : functions_)
    for (const HostCall& call : function->calls) callees_[&call] = find(call.callee, call.where);
  launching_ = leading_to([](const HostFunction& function) { return function.launch.line != 0; });
}

// The extensions of one repository often reuse names, so the definition with the nearest path counts. Where
// two are equally near, the call is not followed.
const HostFunction* Extension::find(llvm::StringRef key, const report::Location& from) const {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  const auto nearness = [&](const HostFunction* function) {
    return std::ranges::mismatch(from.file, function->where.file).in1 - from.file.begin();
  };
  const HostFunction* best = std::ranges::max(found->second, {}, nearness);
  return std::ranges::count(found->second, nearness(best), nearness) == 1 ? best : nullptr;
}

std::vector<const HostFunction*> Extension::reached_from(const HostFunction& root, Follows follows) const {
  llvm::SetVector<const HostFunction*, std::vector<const HostFunction*>> reached;
  reached.insert(&root);
  for (size_t i = 0; i < reached.size(); ++i)
    for (const HostCall& call : reached[i]->calls)
      if (const HostFunction* next = callee(call); next && (!follows || follows(call, *next)))
        reached.insert(next);
  return reached.takeVector();
}

Extension::Functions Extension::leading_to(llvm::function_ref<bool(const HostFunction&)> test,
                                           Follows follows) const {
  llvm::DenseMap<const HostFunction*, std::vector<const HostFunction*>> callers;
  std::vector<const HostFunction*> pending;
  for (const HostFunction* function : functions_) {
    if (test(*function)) pending.push_back(function);
    for (const HostCall& call : function->calls)
      if (const HostFunction* next = callee(call); next && (!follows || follows(call, *next)))
        callers[next].push_back(function);
  }
  Functions found;
  while (!pending.empty()) {
    const HostFunction* function = pending.back();
    pending.pop_back();
    if (found.insert(function).second) llvm::append_range(pending, callers[function]);
  }
  return found;
}

}  // namespace kernfit::rules::torch
