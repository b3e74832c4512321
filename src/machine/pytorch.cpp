#include "machine/pytorch.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstdlib>

#include "base/file_store.h"
#include "base/walk.h"

namespace kernfit::machine {
namespace {

using llvm::sys::path::parent_path;

constexpr llvm::StringLiteral kFrontEnd = "/torch/csrc/api/include";

// The text after `key` in a file, up to the end of that line.
std::string text_after(llvm::StringRef key, const std::string& file) {
  const std::string text = base::FileStore().read_or_empty(file);
  return llvm::StringRef(text).split(key).second.split('\n').first.trim().str();
}

// A virtual environment borrows the headers of the Python that made it.
std::optional<std::string> python_headers(llvm::StringRef torch_include) {
  const llvm::StringRef library = parent_path(parent_path(parent_path(torch_include)));
  const std::string prefix = parent_path(parent_path(library)).str();
  const std::string home = text_after("home =", prefix + "/pyvenv.cfg");
  for (const std::string& root : {prefix, parent_path(home).str(), std::string("/usr")})
    if (std::string dir = root + "/include/" + llvm::sys::path::filename(library).str();
        llvm::sys::fs::exists(dir + "/Python.h"))
      return dir;
  return std::nullopt;
}

}  // namespace

std::vector<std::string> python_package_dirs() {
  const auto variable = [](const char* name) { return llvm::StringRef(std::getenv(name)); };
  std::vector<std::string> prefixes{variable("VIRTUAL_ENV").str(), variable("CONDA_PREFIX").str(), ".venv",
                                    "venv"};
  for (const llvm::StringRef folder : llvm::split(variable("PATH"), ':')) {
    if (folder.empty() || !llvm::sys::fs::can_execute(folder + "/python3")) continue;
    if (!variable("HOME").empty()) prefixes.push_back(variable("HOME").str() + "/.local");
    // Debian's pip installs below /usr/local for the Python in /usr/bin.
    if (folder == "/usr/bin") prefixes.emplace_back("/usr/local");
    prefixes.push_back(parent_path(folder.rtrim('/')).str());
    break;
  }
  std::vector<std::string> dirs;
  for (const std::string& prefix : prefixes)
    if (!prefix.empty())
      for (const std::string& python : base::list_directory(prefix + "/lib", "python3"))
        for (const char* name : {"/site-packages", "/dist-packages"})
          if (llvm::sys::fs::is_directory(python + name)) dirs.push_back(base::real_path(python + name));
  return dirs;
}

std::optional<InstalledTorch> torch_with_headers_in(llvm::StringRef dir) {
  dir = dir.rtrim('/');
  dir.consume_back(kFrontEnd);
  // PyTorch's own sources lack this generated header, and are a project like any other.
  if (!llvm::sys::fs::exists(dir + "/ATen/core/TensorBody.h")) return std::nullopt;
  InstalledTorch torch{.include_dirs = {dir.str(), (dir + kFrontEnd).str()}};
  for (const std::string& header :
       {dir.str() + "/torch/headeronly/version.h", torch.include_dirs[1] + "/torch/version.h"})
    if (llvm::to_integer(text_after("define TORCH_VERSION_MAJOR", header), torch.version.major) &&
        llvm::to_integer(text_after("define TORCH_VERSION_MINOR", header), torch.version.minor))
      break;
  // The header of versions came with 1.8.
  if (torch.version.major == 0) torch.version = {1, 7};
  if (auto python = python_headers(dir)) torch.include_dirs.push_back(std::move(*python));
  return torch;
}

std::optional<InstalledTorch> find_installed_torch() {
  for (const std::string& dir : python_package_dirs())
    if (auto torch = torch_with_headers_in(dir + "/torch/include")) return torch;
  return std::nullopt;
}

}  // namespace kernfit::machine
