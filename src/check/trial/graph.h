#pragma once

// Turns the steps of a build into what is safe to run of them. Only compilers that are installed outside the
// project are started, and only with options that are known to load no code and to write no file.

#include <llvm/ADT/StringSet.h>

#include "builds/step.h"
#include "machine/toolkits.h"
#include "report/finding.h"

namespace kernfit::check::trial {

// One run of a program, with one result at most.
struct Node {
  enum class Kind {
    compile,       // a host file
    cuda_headers,  // preprocesses a CUDA file
    cuda_options,  // nvcc --dryrun
    stand_in,      // an object with the symbols of a CUDA file
    archive,
    link,
    unknown,  // a file that something else makes
  };

  // An option, a file that exists, or the result of an earlier node.
  struct Argument {
    std::string text;
    std::optional<size_t> node;
  };

  Kind kind = Kind::unknown;
  const builds::Step* step = nullptr;
  std::string program;
  std::string source;
  std::vector<Argument> arguments;
  bool is_c = false;
  bool by_nvcc = false;
  bool is_partial = false;      // the real command may have more arguments
  bool is_relocatable = false;  // a stand-in that needs a device link
  bool links_device = false;    // a stand-in for a device link
  bool needs_runtime = false;   // a shared library that names cudart, and may leave other symbols to its user
  bool is_wanted = false;       // it belongs to the paths that the user named
};

struct Graph {
  std::vector<Node> nodes;                // each after those that it takes
  std::vector<report::Finding> findings;  // what is wrong, or unknown, before anything has run
  llvm::StringSet<> made;                 // the paths of all that the build writes
};

struct Surroundings {
  const base::FileStore& store;
  llvm::ArrayRef<std::string> roots;  // that the user named
  llvm::ArrayRef<std::string> files;  // of the repository
  llvm::ArrayRef<std::string> flags;  // after "--"
  std::string arch_list;              // for the host files that nvcc compiles
  std::optional<machine::InstalledToolkit> toolkit;
};

// A build may take what another one makes.
Graph graph_of(llvm::ArrayRef<builds::Steps> builds, const Surroundings& surroundings);

// The edit that writes `words` at an opening. Nothing if there is none, or if they stand there already.
std::optional<report::Edit> edit_at(const builds::Opening& opening, llvm::StringRef words);

// The one file whose path ends most like `name`, letter case aside; of several such, the one nearest to
// `from`.
std::string file_meant(llvm::StringRef name, llvm::StringRef from, llvm::ArrayRef<std::string> files);

}  // namespace kernfit::check::trial
