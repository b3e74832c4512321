#include "check/skipped.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/text.h"
#include "base/walk.h"
#include "config/settings.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using llvm::StringRef;

// Stands for the extensions of all C-like files.
constexpr llvm::StringLiteral kC = "";
constexpr llvm::StringLiteral kPython = base::kPythonExtensions;

// A file holds this kind of code if it has one of the extensions and all of the phrases, which commas
// separate. The first row that fits counts.
struct Kind {
  llvm::StringLiteral name;
  llvm::StringLiteral extensions;
  llvm::StringLiteral phrases;
};

constexpr llvm::StringLiteral kInString = "a kernel in a string that kernfit cannot follow";
constexpr llvm::StringLiteral kUnreached = "a kernel that no build compiles and no checked file includes";

constexpr Kind kKinds[] = {
    {"HIP", "hip", ""},
    {"HIP", kC, "__global__,hip_runtime"},
    {"Metal", "metal", ""},
    {"CUDA Fortran", "cuf", ""},
    {"SYCL", kC, "sycl.hpp,parallel_for"},
    {"Triton", kPython, "@triton.jit"},
    {"Numba CUDA", kPython, "@cuda.jit"},
    {kInString, kPython, "__global__ void"},
    {kInString, kPython, "__global__,threadIdx"},
    {kInString, kPython, "__kernel void"},
    {kUnreached, kC, "__global__ void"},
    {kUnreached, kC, "__global__,threadIdx"},
    {kUnreached, kC, "__kernel void,get_global_id"},
};

bool is_host_source(StringRef file) { return base::is_c_like(file) || base::has_extension(file, kPython); }

// Empty for a file without GPU code.
std::string kind_of(const std::string& file, const base::FileStore& store) {
  if (base::has_extension(file, "in j2 jinja jinja2 tmpl template") &&
      base::has_extension(StringRef(file).rsplit('.').first, base::kKernelExtensions))
    return "a template from which kernels are generated";
  std::string text;
  if (is_host_source(file))
    if (llvm::Error error = store.read(file).moveInto(text))
      return formatted("source that cannot be read ({0})",
                       StringRef(llvm::toString(std::move(error))).rsplit(": ").second);
  for (const Kind& kind : kKinds)
    if ((kind.extensions == kC ? base::is_c_like(file) : base::has_extension(file, kind.extensions)) &&
        llvm::all_of(llvm::split(kind.phrases, ','),
                     [&](StringRef phrase) { return StringRef(text).contains(phrase); }))
      return kind.name.str();
  return "";
}

report::Finding gap(const std::string& file, std::string message, std::string cure) {
  return {.rule = report::Rule::incomplete_analysis,
          .message = std::move(message),
          .where = {file},
          .notes = {{std::move(cure)}}};
}

std::optional<std::string> ignored_kernel_file(const Sources& sources, const base::IgnoreList& excluded) {
  for (const std::string& root : sources.roots)
    if (llvm::sys::fs::is_directory(root))
      for (const std::string& file : base::list_ignored_files_too(root, excluded).files)
        if (base::has_extension(file, base::kKernelExtensions) && !llvm::binary_search(sources.files, file))
          return file;
  return std::nullopt;
}

}  // namespace

Skipped find_skipped(const Snapshot& snapshot, const base::IgnoreList& excluded) {
  const Sources& sources = snapshot.sources;
  std::set<StringRef> read(sources.build_files.begin(), sources.build_files.end());
  std::set<StringRef> left_out;
  for (const auto& [unit, result] : llvm::zip(sources.units, snapshot.results)) {
    (result.left_out ? left_out : read).insert(unit.file);
    read.insert(result.files_read.begin(), result.files_read.end());
  }
  const std::set<StringRef> named(sources.roots.begin(), sources.roots.end());
  const std::string cure =
      "kernfit reads CUDA and OpenCL; to accept that this code goes unchecked, exclude it in the settings";

  Skipped skipped;
  for (const std::string& file : sources.files) {
    if (read.contains(file)) continue;
    const std::string kind = left_out.contains(file) ? "a header that only another configuration includes"
                                                     : kind_of(file, snapshot.store);
    if (!kind.empty()) skipped.files[kind].push_back(file);
    if (!named.contains(file)) continue;
    if (!kind.empty())
      skipped.findings.push_back(gap(file, "this file was not checked: it is " + kind, cure));
    else if (!is_host_source(file) && !config::is_settings_file(file))
      skipped.findings.push_back(
          gap(file, "this file was not checked: its name is not that of a source or build file",
              "to read it as CUDA, run: kernfit check - --stdin-filename NAME.cu < FILE"));
  }
  const bool is_silent = sources.units.empty() && skipped.findings.empty();
  if (is_silent && !skipped.files.empty()) {
    const auto& [kind, files] = *skipped.files.begin();
    skipped.findings.push_back(gap(files.front(), "no GPU code was checked: this file is " + kind, cure));
  } else if (const auto file = is_silent ? ignored_kernel_file(sources, excluded) : std::nullopt) {
    skipped.files["ignored, or behind a link"].push_back(*file);
    skipped.findings.push_back(
        gap(*file, "no GPU code was checked: this file is ignored, or behind a link to a folder",
            "name its folder to have it checked, or exclude it in the settings"));
  }
  for (const std::string& root : sources.roots)
    if (excluded.covers(root)) skipped.files["excluded code"].push_back(root);
  return skipped;
}

}  // namespace kernfit::check
