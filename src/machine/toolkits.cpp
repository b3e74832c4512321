#include "machine/toolkits.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "base/files.h"
#include "base/walk.h"
#include "machine/pytorch.h"

namespace kernfit::machine {
namespace {

namespace fs = llvm::sys::fs;
using llvm::sys::path::filename;
using llvm::sys::path::parent_path;

// The entries of a folder whose names start with `prefix`, the highest number first.
std::vector<std::string> entries_of(const std::string& folder, llvm::StringRef prefix = "") {
  std::vector<std::string> paths = base::list_directory(folder, prefix);
  llvm::sort(paths, [](llvm::StringRef a, llvm::StringRef b) { return a.compare_numeric(b) > 0; });
  return paths;
}

// From "#define CUDART_VERSION 12040", which follows the header's licence.
std::optional<catalog::Version> runtime_version(const std::string& include_dir) {
  constexpr size_t kHeadBytes = 16 << 10;
  constexpr llvm::StringLiteral kDefinition = "define CUDART_VERSION";
  const std::string header = include_dir + "/cuda_runtime_api.h";
  if (!fs::is_regular_file(header)) return std::nullopt;
  std::string head(kHeadBytes, '\0');
  std::ifstream(header).read(head.data(), kHeadBytes);
  uint16_t number = 0;
  if (llvm::StringRef(head).split(kDefinition).second.ltrim().consumeInteger(10, number)) return std::nullopt;
  return catalog::Version{number / 1000, number % 1000 / 10};
}

// Up to CUDA 12, each part of the toolkit is a wheel of its own: site-packages/nvidia/PART/include.
bool is_split_wheel(llvm::StringRef root) {
  return filename(parent_path(root)) == "nvidia" && filename(root).starts_with("cuda_");
}

std::optional<InstalledToolkit> with_headers_in(const std::string& root, const std::string& include_dir) {
  const auto version = runtime_version(include_dir);
  if (!version) return std::nullopt;
  InstalledToolkit toolkit{.root = root, .version = *version, .include_dirs = {base::real_path(include_dir)}};
  if (const std::string cccl = include_dir + "/cccl"; fs::is_directory(cccl))
    toolkit.include_dirs.push_back(base::real_path(cccl));
  if (const std::string nvcc = root + "/bin/nvcc"; fs::can_execute(nvcc)) toolkit.nvcc = nvcc;
  return toolkit;
}

std::optional<InstalledToolkit> from_split_wheels(const std::string& wheels) {
  auto toolkit = with_headers_in(wheels, wheels + "/cuda_runtime/include");
  if (!toolkit) return std::nullopt;
  for (const std::string& wheel : entries_of(wheels))
    if (!fs::exists(wheel + "/include/cuda_runtime_api.h") && fs::is_directory(wheel + "/include"))
      toolkit->include_dirs.push_back(wheel + "/include");
  return toolkit;
}

llvm::StringRef variable(const char* name) { return std::getenv(name); }

// Offers each toolkit in order of preference, until `take` returns true.
void search(llvm::function_ref<bool(InstalledToolkit)> take) {
  const auto offer = [&](std::optional<InstalledToolkit> toolkit) {
    return toolkit && take(std::move(*toolkit));
  };
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"})
    if (offer(toolkit_at(variable(name)))) return;
  if (offer(toolkit_of_nvcc(variable("CUDACXX")))) return;
  for (const llvm::StringRef folder : llvm::split(variable("PATH"), ':'))
    if (!folder.empty() && offer(toolkit_of_nvcc(folder.str() + "/nvcc"))) return;
  if (offer(toolkit_at("/usr/local/cuda")) || offer(toolkit_at("/opt/cuda"))) return;
  if (offer(toolkit_at(variable("CONDA_PREFIX")))) return;
  for (const std::string& packages : python_package_dirs())
    for (const std::string& wheel : entries_of(packages + "/nvidia", "cu"))
      if (offer(toolkit_at(wheel))) return;
  for (const std::string& root : entries_of("/usr/local", "cuda-"))
    if (offer(toolkit_at(root))) return;
}

}  // namespace

std::vector<std::string> library_dirs(const InstalledToolkit& toolkit) {
  const std::string folder =
      toolkit.root + (llvm::sys::fs::is_directory(toolkit.root + "/lib64") ? "/lib64" : "/lib");
  return {folder, folder + "/stubs"};
}

std::optional<InstalledToolkit> toolkit_at(llvm::StringRef given) {
  if (given.empty() || !fs::is_directory(given)) return std::nullopt;
  const std::string root = base::real_path(given);
  if (is_split_wheel(root)) return from_split_wheels(parent_path(root).str());
  if (auto toolkit = with_headers_in(root, root + "/include")) return toolkit;
  for (const std::string& target : entries_of(root + "/targets"))
    if (auto toolkit = with_headers_in(root, target + "/include")) return toolkit;
  return std::nullopt;
}

std::optional<InstalledToolkit> toolkit_of_nvcc(llvm::StringRef nvcc) {
  if (nvcc.empty() || !fs::can_execute(nvcc)) return std::nullopt;
  const std::string real = base::real_path(nvcc);
  const std::string root = parent_path(parent_path(real)).str();
  auto toolkit = toolkit_at(root);
  // Debian keeps the compiler apart from the headers, and NVIDIA's HPC SDK keeps a copy in compilers/bin.
  if (!toolkit && filename(root) == "nvidia-cuda-toolkit")
    toolkit = toolkit_at(parent_path(parent_path(root)));
  if (!toolkit && filename(root) == "compilers") toolkit = toolkit_at(parent_path(root).str() + "/cuda");
  if (toolkit && toolkit->nvcc.empty()) toolkit->nvcc = real;
  return toolkit;
}

std::optional<InstalledToolkit> find_installed_toolkit() {
  std::optional<InstalledToolkit> first;
  search([&](InstalledToolkit toolkit) {
    first = std::move(toolkit);
    return true;
  });
  return first;
}

std::vector<InstalledToolkit> find_installed_toolkits() {
  std::vector<InstalledToolkit> toolkits;
  std::set<std::string> headers;  // links may show one toolkit under several roots
  search([&](InstalledToolkit toolkit) {
    if (headers.insert(base::real_path(toolkit.include_dirs.front() + "/cuda_runtime_api.h")).second)
      toolkits.push_back(std::move(toolkit));
    return false;
  });
  return toolkits;
}

}  // namespace kernfit::machine
