#include "builds/python/reader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"
#include "builds/ignored_setting.h"
#include "builds/python/arch_list.h"
#include "builds/python/interpreter.h"
#include "builds/python/literals.h"
#include "builds/uses_flags.h"
#include "flags/spelling.h"

namespace kernfit::builds::python {
namespace {

// What torch.utils.cpp_extension gives every CUDA file.
constexpr llvm::StringLiteral kTorchFlags =
    "-D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__ "
    "-D__CUDA_NO_HALF2_OPERATORS__ -DTORCH_API_INCLUDE_EXTENSION_H --expt-relaxed-constexpr";

// Where the release is not known, it is the newest, or for CUDA 11 one that works with that.
bool is_since(catalog::Version release, const Reading& reading) {
  return reading.torch ? *reading.torch >= release
                       : !reading.platform.toolkit || reading.platform.toolkit->major >= 12;
}

// PyTorch adds no targets of its own once any flag holds the letters "arch". Its JIT builds do so since 2.9.
const Traced* flag_that_overrules_list(const Extension& extension, const Reading& reading) {
  if (extension.kind == Extension::Kind::without_torch ||
      (extension.kind != Extension::Kind::setuptools && !is_since({2, 9}, reading)))
    return nullptr;
  const auto found = llvm::find_if(extension.flags, [](const Traced& flag) {
    return flag.str().contains("arch") && !flag.str().contains("TORCH_EXTENSION_NAME");
  });
  return found == extension.flags.end() ? nullptr : &*found;
}

Invocation invoke(const Extension& extension, const Traced& list, llvm::StringRef directory,
                  Reading& reading) {
  const bool by_torch = extension.kind != Extension::Kind::without_torch;
  std::vector<Traced> words =
      by_torch ? split_words(Traced(kTorchFlags)) : std::vector{Traced(Traced::kUnknown, extension.where)};
  if (by_torch)
    words.emplace_back("-DTORCH_EXTENSION_NAME=" + extension.name.substr(extension.name.rfind('.') + 1));
  llvm::append_range(words, extension.preprocessor_flags);
  // Without ninja a flag is one argument; with it, a flag that holds a space is split.
  for (const Traced& flag : extension.flags) {
    // Python and then the shell take the backslashes out of code=\"sm_70,compute_70\".
    const Traced plain = flag.str().contains("code=") ? flag.replaced("\\", {}) : flag;
    llvm::append_range(words,
                       has_target_flag(flag.str()) && flag.certain() ? plain.split() : std::vector{plain});
  }
  Invocation invocation = reading.read_nvcc_arguments(words, directory);
  if (!by_torch) return invocation;
  // With the release unknown, the analysis tries C++17 and then C++20.
  if (invocation.flags.standard.empty() && reading.torch)
    invocation.flags.standard = is_since({2, 12}, reading) ? "c++20" : "c++17";
  if (flag_that_overrules_list(extension, reading)) return invocation;
  invocation.targets = combined(
      std::move(invocation.targets),
      list.empty()
          ? targets_of_machine(
                "PyTorch builds for the cards of the machine that builds, unless TORCH_CUDA_ARCH_LIST is set",
                extension.where)
          : read_arch_list(list, reading.torch));
  return invocation;
}

// `load` takes paths from the working directory, which is the script's or one above it.
std::string find_source(const Traced& source, const Extension& extension, const Document& script,
                        const Reading& reading) {
  const std::string name = source.assumed().str().str();
  for (llvm::StringRef folder = script.directory();
       extension.kind == Extension::Kind::load && !folder.empty();
       folder = llvm::sys::path::parent_path(folder))
    if (std::string file = base::absolute_path(name, folder); reading.wanted.contains(file)) return file;
  return base::absolute_path(name, script.directory());
}

std::vector<Unit> units_of(const Extension& extension, const Traced& list, const Document& script,
                           Reading& reading) {
  Invocation invocation = invoke(extension, list, script.directory(), reading);
  // A script may add a switch in ways that are not followed, as in a subclass of BuildExtension.
  CompileFlags& flags = invocation.flags;
  flags.switches_known &= flags.extended_lambda || !script.text().contains("extended-lambda");
  flags.switches_known &=
      flags.relocatable || !(script.text().contains("rdc") || script.text().contains("dlink"));
  // The advice for a build is to set what it heeds.
  const auto system =
      extension.kind == Extension::Kind::without_torch || flag_that_overrules_list(extension, reading)
          ? catalog::BuildSystem::nvcc
          : catalog::BuildSystem::pytorch;
  std::vector<Unit> units;
  for (const Traced& source : extension.sources)
    if (source.str().ends_with(".cu") && source.assumed().certain())
      units.push_back(
          make_unit(find_source(source, extension, script, reading), invocation, system, extension.where));
  if (extension.kind == Extension::Kind::load_inline)
    units.emplace_back(make_unit(script.path(), invocation, system, extension.where)).place = Place::strings;
  return units;
}

report::Finding overruled_finding(const Traced& list, const Traced& flag, const Unit& unit) {
  const bool names_target = unit.targets.origin != TargetOrigin::nvcc_default;
  report::Finding finding = ignored_finding(
      list.origin().location(),
      formatted("this TORCH_CUDA_ARCH_LIST has no effect: PyTorch drops it once an nvcc flag {0}",
                names_target ? "names a target" : "holds the letters \"arch\""),
      unit);
  finding.notes.push_back(
      names_target
          ? report::Note{"add the targets to these flags, or remove the flags", unit.targets.where}
          : report::Note{"this one does; give folders in `include_dirs` and macros in `define_macros`",
                         location_of(flag)});
  return finding;
}

bool builds_cuda(const Evaluation& python) {
  return llvm::any_of(python.extensions, [](const Extension& extension) {
    return extension.kind == Extension::Kind::load_inline ||
           llvm::any_of(extension.sources,
                        [](const Traced& source) { return source.str().ends_with(".cu"); });
  });
}

void read_with(const Node& module, const Document& script, const Traced& given_list, Reading& reading,
               Build& build) {
  Evaluation python = evaluate(module, script, reading, given_list, false);
  if (!builds_cuda(python)) python = evaluate(module, script, reading, given_list, true);
  if (python.budget.spent()) return reading.report_if_spent(python.budget, script);
  const Traced& list = python.arch_list;
  std::vector<Unit> units;
  std::vector<FileSpan> doubts;
  const Traced* overruling = nullptr;
  bool list_is_read = false;
  bool list_is_met = false;
  for (const Extension& extension : python.extensions) {
    const std::vector<Unit> own =
        units_of(extension, extension.kind == Extension::Kind::setuptools ? list : extension.arch_list,
                 script, reading);
    if (own.empty()) continue;
    const Traced* flag = flag_that_overrules_list(extension, reading);
    list_is_read |= !flag;
    list_is_met |=
        own[0].targets.origin == TargetOrigin::unknown || builds_all(own[0].targets, images_meant(list));
    if (units.empty()) overruling = flag;
    llvm::append_range(units, own);
    doubts.resize(units.size(), extension.doubt);
  }
  settle_alternatives(units, doubts);
  // A script that reads the list itself may well turn it into those flags.
  const bool reads_list = script.text().count(kTorchList) > (list.origin().document == &script ? 1 : 0);
  if (overruling && !list_is_read && !list_is_met && list.origin() && !reads_list) {
    build.findings.push_back(overruled_finding(list, *overruling, units.front()));
    for (Unit& unit : units) unit.targets.setting_ignored = unit.targets.origin == TargetOrigin::nvcc_default;
  }
  add_configuration(build.units, std::move(units), "");
}

}  // namespace

Build read_setup(const Document& script, Reading& reading) {
  Build build{script.path()};
  const auto has = [&](llvm::StringRef text) { return script.text().contains(text); };
  if (!has("CUDAExtension") && !has("cpp_extension") && !(has("Extension(") && has("nvcc"))) return build;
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
