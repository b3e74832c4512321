#include "check/torch_headers.h"

#include <cstdlib>

#include "base/error.h"
#include "machine/pytorch.h"

namespace kernfit::check {
namespace {

using machine::InstalledTorch;

// Takes PyTorch's folders out of units' flags. Looks at each folder once.
class TorchFolders {
 public:
  std::optional<InstalledTorch> take_from(flags::CompileFlags& flags) {
    std::optional<InstalledTorch> named;
    const auto take = [&](const std::string& dir) {
      const auto [entry, is_new] = known_.try_emplace(dir);
      if (is_new) entry->second = machine::torch_with_headers_in(dir);
      if (entry->second) named = entry->second;
      return entry->second.has_value();
    };
    llvm::erase_if(flags.include_dirs, take);
    llvm::erase_if(flags.system_include_dirs, take);
    return named;
  }

 private:
  llvm::StringMap<std::optional<InstalledTorch>> known_;
};

void use_real_headers(const InstalledTorch& torch, flags::CompileFlags& flags) {
  llvm::append_range(flags.system_include_dirs, torch.include_dirs);
  if (flags.standard.empty() && torch.version >= catalog::Version{2, 12}) flags.standard = "c++20";
}

}  // namespace

std::vector<Analysed> analyse_with_torch(std::vector<flags::Unit> units, const base::FileStore& store,
                                         const Analyse& analyse) {
  const llvm::StringRef choice = std::getenv("KERNFIT_HEADERS");
  const std::optional<InstalledTorch> installed = machine::find_installed_torch();
  TorchFolders folders;
  std::vector<std::optional<InstalledTorch>> real;
  for (flags::Unit& unit : units) {
    const std::optional<InstalledTorch> named = folders.take_from(unit.flags);
    real.push_back(named ? named : installed);
    if (!real.back()) continue;
    unit.flags.macros.push_back(formatted("-D__KERNFIT_TORCH_MAJOR={0}", real.back()->version.major));
    unit.flags.macros.push_back(formatted("-D__KERNFIT_TORCH_MINOR={0}", real.back()->version.minor));
    if (choice == "installed") use_real_headers(*real.back(), unit.flags);
  }
  std::vector<Analysed> results = analyse(units, store);

  // Analyses again those units that have errors and whose flags `change` changes, and keeps what is then
  // complete.
  const auto retry = [&](llvm::function_ref<bool(size_t, flags::CompileFlags&)> change) {
    std::vector<flags::Unit> again;
    std::vector<size_t> indices;
    for (const auto& [index, unit, result] : llvm::enumerate(units, results)) {
      if (!result.outcome.exceeds_torch_model) continue;
      if (flags::Unit changed = unit; change(index, changed.flags)) {
        again.push_back(std::move(changed));
        indices.push_back(index);
      }
    }
    if (again.empty()) return;
    for (auto&& [index, result] : llvm::zip(indices, analyse(again, store)))
      if (!result.includer && result.outcome.coverage() == Coverage::full) results[index] = std::move(result);
  };
  // PyTorch's default is C++20 since 2.12. Much older code is not valid in it, and most newer code does not
  // need it.
  retry([](size_t, flags::CompileFlags& flags) {
    if (!flags.standard.empty()) return false;
    flags.standard = "c++20";
    return true;
  });
  retry([&](size_t index, flags::CompileFlags& flags) {
    if (!real[index] || choice == "builtin") return false;
    use_real_headers(*real[index], flags);
    return true;
  });
  return results;
}

}  // namespace kernfit::check
