#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/walk.h"
#include "report/finding.h"

namespace kernfit::edits {

// The repository that holds a path. Outside any, the working directory if it holds the path, or else the
// path's own folder.
std::string project_of(const std::string& path);

// The files that fixes may change: those of the project. A file of a submodule or of an ignored folder counts
// only if the user named it, or a folder within that submodule or ignored folder.
class Scope {
 public:
  // `named` are real paths.
  Scope(std::vector<std::string> named, base::IgnoreList excluded);
  Scope() = default;

  // Leaves this one file in scope.
  void narrow_to(std::string file) { only_ = std::move(file); }

  // Takes away each fix that would edit any other file, and says so in a note.
  void withdraw_fixes_outside(std::vector<report::Finding>& findings);

 private:
  // Empty if the file may be edited.
  llvm::StringRef objection_to(const std::string& file);

  std::vector<std::string> named_;
  base::IgnoreList excluded_;
  std::string only_;
  std::map<std::string, base::ProjectFolder> folders_;
};

}  // namespace kernfit::edits
