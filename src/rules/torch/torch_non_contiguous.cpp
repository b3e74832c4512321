#include <llvm/ADT/SetVector.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "report/rule_ids.h"
#include "rules/torch/python_callers.h"

namespace kernfit::rules {
namespace {

using namespace torch;

using Parameter = std::pair<const HostFunction*, const TensorParameter*>;

// The parameters that one tensor is passed to, from `first` on. None if any of them may deal with its
// strides.
std::vector<Parameter> unchecked_parameters(Parameter first, const Extension& extension) {
  llvm::SetVector<Parameter, std::vector<Parameter>> reached;
  reached.insert(first);
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto [function, tensor] = reached[i];
    if (function->has_errors || tensor->may_handle_strides) return {};
    for (const HostCall& call : function->calls)
      for (const auto& [from, to] : call.tensors) {
        if (from != tensor->position) continue;
        const HostFunction* callee = extension.callee(call);
        if (!callee) return {};
        const auto next = std::ranges::find(callee->tensors, to, &TensorParameter::position);
        if (next == callee->tensors.end()) return {};
        reached.insert({callee, &*next});
      }
  }
  return reached.takeVector();
}

// Where the function gives the tensor's data pointer to a kernel, or to a function that launches one.
std::optional<report::Location> raw_read(Parameter parameter, const Extension& extension) {
  const auto [function, tensor] = parameter;
  if (tensor->raw_read.line != 0) return tensor->raw_read;
  for (const HostCall& call : function->calls)
    for (const auto& [position, where] : call.pointers)
      if (position == tensor->position && extension.callee(call) &&
          extension.launches(*extension.callee(call)))
        return where;
  return std::nullopt;
}

report::Finding finding_for(const TensorParameter& tensor, const report::Location& where,
                            const Binding& binding) {
  report::Finding finding{report::Rule::torch_non_contiguous,
                          formatted("a kernel is given the data of `{0}` without its strides, and nothing "
                                    "makes sure that it is contiguous",
                                    tensor.name),
                          where};
  finding.notes.push_back(
      {"for a transposed, sliced or expanded tensor, the kernel uses the wrong elements"});
  finding.notes.push_back(
      {formatted("it comes unchecked from Python's `{0}`", binding.python_name), binding.where});
  if (!tensor.likeness.empty())
    finding.message =
        formatted("a kernel is given the data of `{0}` without its strides, which are those of `{1}`",
                  tensor.likeness, tensor.name);
  finding.fix = tensor.fix;
  return finding;
}

Findings judge(const Project& project, const Extension& extension) {
  Findings findings;
  PythonCallers python(project);
  llvm::DenseSet<const TensorParameter*> reported;
  for (const Extension::Entry& entry : extension.entries())
    for (const TensorParameter& given : entry.function.tensors)
      for (const Parameter& parameter : unchecked_parameters({&entry.function, &given}, extension))
        if (const auto where = raw_read(parameter, extension);
            where && python.may_pass_strided(entry, given.position) &&
            reported.insert(parameter.second).second)
          findings.push_back(finding_for(*parameter.second, *where, entry.binding));
  return findings;
}

}  // namespace

Checks torch_non_contiguous() { return across_extension<judge>(); }

}  // namespace kernfit::rules
