#include "builds/python/reader.h"

#include <llvm/ADT/STLExtras.h>

#include "base/files.h"
#include "builds/ignored_setting.h"
#include "builds/python/interpreter.h"
#include "builds/python/literals.h"
#include "builds/uses_flags.h"
#include "flags/spelling.h"

namespace kernfit::builds::python {
namespace {

// What torch.utils.cpp_extension gives every CUDA file.
constexpr llvm::StringLiteral kTorchFlags =
    "-D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__ "
    "-D__CUDA_NO_HALF2_OPERATORS__ -DTORCH_API_INCLUDE_EXTENSION_H --expt-relaxed-constexpr -std=c++17";

// PyTorch adds no targets of its own once any flag holds the word "arch".
bool overrules_list(const Extension& extension) {
  return llvm::any_of(extension.flags, [](const Traced& flag) {
    return flag.str().contains("arch") && !flag.str().starts_with("-I");
  });
}

Invocation invoke(const Extension& extension, const Traced& list, llvm::StringRef directory,
                  Reading& reading) {
  std::vector<Traced> words = split_words(Traced(kTorchFlags));
  words.emplace_back("-DTORCH_EXTENSION_NAME=" + extension.name.substr(extension.name.rfind('.') + 1));
  // Without ninja a flag is one argument; with it, a flag that holds a space is split.
  for (const Traced& flag : extension.flags) {
    // Python and then the shell take the backslashes out of code=\"sm_70,compute_70\".
    const Traced plain = flag.str().contains("code=") ? flag.replaced("\\", {}) : flag;
    llvm::append_range(words,
                       has_target_flag(flag.str()) && flag.certain() ? plain.split() : std::vector{plain});
  }
  Invocation invocation = reading.read_nvcc_arguments(words, directory);
  if (overrules_list(extension) || invocation.targets.origin != TargetOrigin::nvcc_default) return invocation;
  invocation.targets =
      list.trim().empty()
          ? unknown_targets(
                "PyTorch builds for the cards of the machine that builds, unless TORCH_CUDA_ARCH_LIST is set",
                extension.where)
          : read_dotted_list(list);
  return invocation;
}

void read_with(const Node& module, const Document& script, const Traced& given_list, Reading& reading,
               Build& build) {
  Evaluation python = evaluate(module, script, reading, given_list, false);
  if (python.extensions.empty()) python = evaluate(module, script, reading, given_list, true);
  if (python.budget.spent()) return reading.report_if_spent(python.budget, script);
  const Traced& list = python.arch_list;
  std::vector<Unit> units;
  std::vector<FileSpan> doubts;
  bool list_is_used = false;
  for (const Extension& extension : python.extensions) {
    const Invocation invocation = invoke(extension, list, script.directory(), reading);
    list_is_used |= !overrules_list(extension) || invocation.targets.origin != TargetOrigin::flags ||
                    builds_all(invocation.targets, images_meant(list));
    for (const Traced& source : extension.sources)
      if (source.str().ends_with(".cu") && source.assumed().certain())
        units.push_back(make_unit(base::absolute_path(source.assumed().str(), script.directory()), invocation,
                                  catalog::BuildSystem::pytorch, extension.where));
    doubts.resize(units.size(), extension.doubt);
  }
  settle_alternatives(units, doubts);
  // A script that reads the list itself may well turn it into those flags.
  const bool reads_list = script.text().count(kTorchList) > (list.origin().document == &script ? 1 : 0);
  if (!list_is_used && !units.empty() && list.origin() && !reads_list) {
    build.findings.push_back(ignored_finding(
        list.origin().location(),
        "this TORCH_CUDA_ARCH_LIST has no effect: PyTorch drops it once an nvcc flag names a target",
        units.front()));
    build.findings.back().notes.push_back(
        {"add the targets to these flags, or remove the flags", units.front().targets.where});
  }
  add_configuration(build.units, std::move(units), "");
}

}  // namespace

Build read_setup(const Document& script, Reading& reading) {
  Build build{script.path()};
  if (!script.text().contains("CUDAExtension")) return build;
  SyntaxError error;
  const Node module = parse(whole(script), error);
  if (error) {
    reading.report(error.where, error.cause);
    return build;
  }
  record_literals(module);
  std::vector<Traced> lists;
  for (const TorchInstall& install : reading.torch_installs)
    if (install.directory == script.directory()) lists.push_back(install.arch_list);
  if (const std::string own = reading.environment.lookup(kTorchList); lists.empty() || !own.empty())
    lists.emplace_back(own);
  for (const Traced& list : lists) read_with(module, script, list, reading, build);
  return build;
}

}  // namespace kernfit::builds::python
