#include <set>

#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/torch/python_callers.h"

namespace kernfit::rules {
namespace {

using namespace torch;

// The functions that may set the device, by themselves, or by a helper or a guard class of the project's own.
// The guard of a callee that launches ends with it.
Extension::Functions device_setters(const Extension& extension) {
  const auto may_set_device = [&](const HostFunction& one) {
    return one.sets_device || one.has_errors || llvm::any_of(one.calls, [&](const HostCall& call) {
             const llvm::StringRef name = llvm::StringRef(call.callee).rsplit(' ').second;
             return !extension.callee(call) &&
                    (name.contains_insensitive("device") || name.contains_insensitive("guard"));
           });
  };
  return extension.leading_to(may_set_device, [&](const HostCall&, const HostFunction& callee) {
    return !extension.launches(callee);
  });
}

// Where a function launches a kernel, or calls plain CUDA code that does, on whichever device is current.
std::optional<report::Location> unguarded_launch(const HostFunction& function, const Extension& extension,
                                                 const Extension::Functions& setters) {
  if (function.launch.line != 0) return function.launch;
  const auto is_plain = [&](const HostCall&, const HostFunction& callee) {
    return !callee.takes_tensors && !setters.contains(&callee);
  };
  for (const HostCall& call : function.calls)
    if (const HostFunction* callee = extension.callee(call); callee && is_plain(call, *callee))
      if (llvm::any_of(extension.reached_from(*callee, is_plain),
                       [](const HostFunction* one) { return one->launch.line != 0; }))
        return call.where;
  return std::nullopt;
}

Findings judge(const Project& project, const Extension& extension) {
  Findings findings;
  PythonCallers python(project);
  std::set<const HostFunction*> reported;
  const Extension::Functions setters = device_setters(extension);
  const auto is_unguarded = [&](const HostCall&, const HostFunction& callee) {
    return !setters.contains(&callee);
  };
  for (const Extension::Entry& entry : extension.entries()) {
    if (setters.contains(&entry.function)) continue;
    for (const HostFunction* function : extension.reached_from(entry.function, is_unguarded)) {
      if (!function->takes_tensors || reported.contains(function)) continue;
      const auto launch = unguarded_launch(*function, extension, setters);
      if (!launch) continue;
      if (python.may_set_device(entry)) break;
      reported.insert(function);
      report::Finding finding{
          report::Rule::torch_device_guard,
          formatted("`{0}` launches on the current device, which need not be the one that holds its tensors",
                    function->name),
          *launch};
      finding.notes.push_back(
          {"with tensors on cuda:1 while cuda:0 is current, the kernel faults or races with the work on its "
           "inputs"});
      finding.notes.push_back(
          {formatted("nothing sets the device on the way from Python's `{0}`", entry.binding.python_name),
           entry.binding.where});
      finding.fix = function->guard_fix;
      if (!finding.fix)
        finding.notes.push_back(
            {"make an at::OptionalDeviceGuard for one of the tensors, before the stream is chosen"});
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace

Checks torch_device_guard() { return across_extension<judge>(); }

}  // namespace kernfit::rules
