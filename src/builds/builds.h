#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "builds/uses_flags.h"
#include "catalog/platform.h"
#include "flags/unit.h"

namespace kernfit::builds {

struct BuildQuery {
  std::vector<std::string> roots;  // the files and folders that the user named, absolute
  std::vector<std::string> files;  // every file under them that is not ignored, of any kind
  std::string build_dir;           // from -p; may be empty
  std::vector<std::string> flags;  // after "--"; they add to a build's flags and replace its targets
  catalog::Platform platform;
  base::FileStore store;
  // For comparing two states of the build files: fills Builds::traces and Builds::variants, and reads no
  // compile database or CMake cache, which would hide what an edit does.
  bool traces = false;
  bool varies_cmake = true;  // otherwise CMake projects have no variants
};

// What one build file would have the build do, leaving out the flags that name targets.
struct Trace {
  std::set<std::string> commands;
  std::set<std::string> failures;  // such as $(error ...)

  bool operator==(const Trace&) const = default;
};

// A build as one of its switches makes it, such as `make DEBUG=1`.
struct Variant {
  Trace trace;
  std::vector<Unit> units;
};

// By the build file, and the switches as a user would type them.
using Variants = std::map<std::pair<std::string, std::string>, Variant>;

struct Builds {
  // At least one for each .cu, .cuh, .cl and .ocl file of the query, and one for each other file of it that a
  // build compiles as CUDA.
  std::vector<Unit> units;
  // The commands that link, preprocess or compile host code, and name targets or have settings. `file` is the
  // build file.
  std::vector<Unit> other_commands;
  std::map<std::string, Trace> traces;  // by build file
  Variants variants;
  CompileFlags given;                     // what the query's flags say, for kernels inside host files
  std::vector<report::Finding> findings;  // about the build files themselves
  std::vector<std::string> files;         // the build files that were read
};

// Works out how each file is built, from compile databases and build files. Runs nothing.
llvm::Expected<Builds> read_builds(const BuildQuery& query);

// Adds the flags of the query to a unit that no build has.
void apply_given_flags(const BuildQuery& query, flags::Unit& unit);

}  // namespace kernfit::builds
