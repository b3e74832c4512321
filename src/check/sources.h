#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "base/ignore.h"
#include "builds/builds.h"

namespace kernfit::check {

// The files that a run is about, and how each is built.
struct Sources {
  std::vector<std::string> roots;  // as the user named them, made real paths
  std::vector<std::string> files;  // all that are below them
  std::vector<flags::Unit> units;
  std::vector<std::string> cuda_users;  // the sources and headers that mention CUDA, host files among them
  std::vector<flags::Unit> other_commands;  // as in builds::Builds
  std::vector<std::string> build_files;
  std::vector<report::Finding> findings;  // about build files, and folders that cannot be read

  bool is_named(llvm::StringRef file) const;  // it is one of `roots`, or below one
};

// Lists what is under `query.roots`, which may be relative, and reads the builds. Fails if a named path is
// absent or is no text file. `query.files` is ignored.
llvm::Expected<Sources> find_sources(builds::BuildQuery query, const base::IgnoreList& excluded);

// The files that may bear on those that are checked: the whole repository's, where a part of it was named.
std::vector<std::string> files_around(const Sources& sources);

// Why the parser cannot take this file; empty if it can.
std::string unreadable_because(const std::string& file, const base::FileStore& store);

}  // namespace kernfit::check
