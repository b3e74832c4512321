#pragma once

// What kernfit needs to know of a git repository. It reads git's files: running git could run a hook that the
// repository names, and git refuses a checkout that another user owns, as in many CI containers.

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace kernfit::base {

// The nearest folder at or above `path` that holds .git; empty if there is none.
std::string repository_root(llvm::StringRef path);

// The repository's own file of ignore patterns, which need not exist.
std::string exclude_file(llvm::StringRef repository);

// The absolute paths of the files that git tracks, sorted.
std::vector<std::string> tracked_files(llvm::StringRef repository);

// The names in an index of version 2, 3 or 4, as far as it is well formed. See gitformat-index(5).
std::vector<std::string> names_in_index(llvm::StringRef index, size_t hash_bytes);

}  // namespace kernfit::base
