#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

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

// The files below a folder, given by its real path. Leaves out what .gitignore files and `excluded` name,
// hidden folders, Python environments and CMake's scratch folders. Follows links to files, not to folders.
Listing list_project_files(const std::string& directory, const IgnoreList& excluded = {});

// The paths in one folder whose names start with `prefix`, sorted. None if it cannot be read.
std::vector<std::string> list_directory(llvm::StringRef directory, llvm::StringRef prefix = "");

// The nearest folder at or above `path` that holds .git; empty if there is none.
std::string repository_root(llvm::StringRef path);

}  // namespace kernfit::base
