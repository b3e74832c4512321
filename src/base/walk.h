#pragma once

#include <llvm/ADT/StringRef.h>

#include <memory>
#include <string>
#include <vector>

#include "base/git.h"
#include "base/ignore.h"

namespace kernfit::base {

struct Listing {
  struct Unreadable {
    std::string directory;
    std::string cause;
  };

  std::vector<std::string> files;  // as real_path gives them, sorted, each once
  std::vector<Unreadable> unreadable;
};

// The files below a folder, given by its real path. Leaves out what `excluded` names, Python environments and
// scratch folders, and, unless git tracks them, what .gitignore files name and hidden folders. Follows links
// to files, not to folders.
Listing list_project_files(const std::string& directory, const IgnoreList& excluded = {});

// The same with the ignored files, and those of folders that a link leads to.
Listing list_ignored_files_too(const std::string& directory, const IgnoreList& excluded);

// Tells of single files whether the listing of a folder has them, without walking it.
class ProjectFolder {
 public:
  ProjectFolder(const std::string& directory, const IgnoreList& excluded);
  ProjectFolder(ProjectFolder&&) noexcept;
  ~ProjectFolder();

  enum class Standing { outside, left_out, in_submodule, listed };
  // `file` is a real path, and need not exist.
  Standing standing_of(llvm::StringRef file);

 private:
  std::unique_ptr<class Walker> walker_;
};

// Whether this is such a folder as the home folder or /tmp.
bool holds_many_projects(llvm::StringRef directory);

// The top folder of the project that a file is in, for one that git does not know: the outermost with a build
// file or a licence, or else the working folder, or else the file's own.
std::string project_root(llvm::StringRef file);

// The paths in one folder whose names start with `prefix`, sorted. None if it cannot be read.
std::vector<std::string> list_directory(llvm::StringRef directory, llvm::StringRef prefix = "");

}  // namespace kernfit::base
