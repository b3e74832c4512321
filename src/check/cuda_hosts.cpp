#include "check/cuda_hosts.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include "base/walk.h"
#include "embedded/cuda.h"
#include "flags/spelling.h"

namespace kernfit::check {
namespace {

using flags::Unit;
using llvm::StringRef;
using llvm::sys::path::parent_path;

bool is_cxx_source(StringRef file) {
  return llvm::is_contained({".cpp", ".cc", ".cxx"}, llvm::sys::path::extension(file).lower());
}

bool uses_torch(StringRef text) {
  return llvm::any_of(std::array{"torch/extension.h", "<torch/", "TORCH_EXTENSION_NAME", "TORCH_LIBRARY",
                                 "torch::Tensor", "at::Tensor"},
                      [&](StringRef sign) { return embedded::find_fast(text, sign) != StringRef::npos; });
}

// A wrapper is read with the flags of the nearest CUDA file, which has the extension's macros and include
// folders.
Unit wrapper_unit(const std::string& file, llvm::ArrayRef<Unit> cuda_files) {
  Unit unit = std::ranges::max(cuda_files, {}, [&](const Unit& other) {
    return std::count(file.begin(), std::ranges::mismatch(file, other.file).in1, '/');
  });
  unit.file = file;
  unit.place = flags::Place::elsewhere;
  unit.flags.complete = false;
  unit.flags.switches_known = false;
  return unit;
}

// Where single files of an extension are named, as by an editor, its wrappers are sought beside and above
// them.
std::set<std::string> sources_near_named_files(const Sources& sources, const base::FileStore& store) {
  std::set<std::string> near;
  llvm::StringSet<> folders;
  for (const StringRef root : sources.roots) {
    if (!root.ends_with(".cu") || !uses_torch(store.read_or_empty(root))) continue;
    for (const StringRef folder : {parent_path(root), parent_path(parent_path(root))})
      if (folders.insert(folder).second &&
          (folder == parent_path(root) || base::is_within(folder, base::repository_root(root))))
        for (std::string& file : base::list_directory(folder))
          if (is_cxx_source(file) && !llvm::binary_search(sources.files, file)) near.insert(std::move(file));
  }
  return near;
}

}  // namespace

void add_cuda_hosts(Sources& sources, const builds::BuildQuery& query) {
  std::vector<Unit> cuda_files;
  llvm::StringSet<> is_file, has_strings;
  for (const Unit& unit : sources.units) {
    if (unit.language == flags::Language::cuda)
      (unit.is_cuda_file() ? is_file : has_strings).insert(unit.file);
    if (unit.is_cuda_file()) cuda_files.push_back(unit);
  }
  std::vector<std::pair<std::string, std::string>> with_kernels;
  for (const std::string& file : sources.files) {
    const auto host = embedded::host_language(file);
    if (!host) continue;
    std::string text = query.store.read_or_empty(file);
    if (!cuda_files.empty() && is_cxx_source(file) && !is_file.contains(file) && uses_torch(text))
      sources.units.push_back(wrapper_unit(file, cuda_files));
    if (!has_strings.contains(file) && embedded::cuda::may_hold_program(text, *host))
      with_kernels.emplace_back(file, std::move(text));
  }
  for (const std::string& file : sources_near_named_files(sources, query.store))
    if (!cuda_files.empty() && uses_torch(query.store.read_or_empty(file)))
      sources.units.push_back(wrapper_unit(file, cuda_files));

  // Strings with kernels are also the stuff of code generators and their tests.
  const bool compiles_strings =
      !with_kernels.empty() && llvm::any_of(sources.files, [&](const std::string& file) {
        return embedded::host_language(file) &&
               embedded::cuda::names_runtime_compiler(query.store.read_or_empty(file));
      });
  for (const auto& [file, text] : with_kernels) {
    if (!compiles_strings && !llvm::is_contained(sources.roots, file)) continue;
    const auto read = llvm::expectedToOptional(
        embedded::read_host_file(text, *embedded::host_language(file), embedded::cuda::language()));
    if (read && read->programs.empty()) continue;
    Unit unit{file,
              flags::Language::cuda,
              {},
              flags::unknown_targets("it is compiled at run time, for the card that it finds", {}),
              flags::Place::strings};
    builds::apply_given_flags(query, unit);
    sources.units.push_back(std::move(unit));
  }
}

}  // namespace kernfit::check
