#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

#include "builds/builds.h"

namespace kernfit::builds {

// The files that may say how the files of a query are built. Each list has the shallowest path first.
struct BuildFiles {
  std::vector<std::string> databases;
  std::vector<std::string> cmake_caches;
  std::vector<std::string> cmake_lists;
  std::vector<std::string> makefiles;
  std::vector<std::string> other_makefiles;  // such as Makefile.gpu, for `make -f`
  std::vector<std::string> vcxproj;
  std::vector<std::string> vcproj;
  std::vector<std::string> eclipse;
  std::vector<std::string> setup_scripts;  // and the modules that build extensions as they are imported
  std::vector<std::string> scripts;        // shell scripts and Dockerfiles
  std::vector<std::string> unread;         // of build systems that have no reader
  // The folders that hold a build file other than a script.
  llvm::StringSet<> folders;
};

// Looks among the query's files, and in the folders above its roots up to the top of the repository.
// Databases and caches come from -p, or else from those folders and their build folders. Fails if -p names
// neither.
llvm::Expected<BuildFiles> find_build_files(const BuildQuery& query);

bool is_dockerfile(llvm::StringRef path);

}  // namespace kernfit::builds
