#include "edits/scope.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/files.h"

namespace kernfit::edits {

namespace fs = llvm::sys::fs;

std::string project_of(const std::string& path) {
  if (std::string repository = base::repository_root(path); !repository.empty()) return repository;
  if (std::string here = base::real_path("."); base::is_within(path, here)) return here;
  return fs::is_directory(path) ? path : llvm::sys::path::parent_path(path).str();
}

Scope::Scope(std::vector<std::string> named, base::IgnoreList excluded)
    : named_(std::move(named)), excluded_(std::move(excluded)) {
  llvm::sort(named_);
}

llvm::StringRef Scope::objection_to(const std::string& file) {
  using enum base::ProjectFolder::Standing;
  if (!only_.empty() && file != only_) return "is not the file on standard input";
  if (excluded_.covers(file)) return "is excluded";
  // A new file takes its place, and the other names would keep the old text.
  if (fs::file_status status; !fs::status(file, status) && status.getLinkCount() > 1)
    return "has other hard links";
  if (llvm::binary_search(named_, file)) return "";
  if (folders_.empty())
    for (const std::string& path : named_)
      for (const std::string& folder : {path, project_of(path)})
        if (fs::is_directory(folder)) folders_.try_emplace(folder, folder, excluded_);
  auto best = outside;
  for (auto& [path, folder] : folders_) best = std::max(best, folder.standing_of(file));
  constexpr llvm::StringLiteral kObjections[] = {"is outside the project",
                                                 "is ignored; name it to have it edited",
                                                 "belongs to a submodule; name it to have it edited", ""};
  return kObjections[static_cast<size_t>(best)];
}

void Scope::withdraw_fixes_outside(std::vector<report::Finding>& findings) {
  std::map<std::string, llvm::StringRef> objections;
  for (report::Finding& finding : findings) {
    if (!finding.fix) continue;
    for (const report::Edit& edit : finding.fix->edits) {
      const auto [objection, is_new] = objections.try_emplace(edit.file);
      if (is_new) objection->second = objection_to(base::real_path(edit.file));
      if (objection->second.empty()) continue;
      // A pattern such as *bin* was not meant for bindless_textures.h. The files that need it decide.
      if (edit.creates && objection->second.starts_with("is ignored")) {
        finding.fix->description +=
            formatted("; git ignores {0}, so add it with -f", base::display_path(edit.file));
        continue;
      }
      withdraw_fix(finding,
                   formatted("no fix is offered, as {0} {1}. By hand: {2}", base::display_path(edit.file),
                             objection->second, finding.fix->description));
      break;
    }
  }
}

}  // namespace kernfit::edits
