#pragma once

// The state that the readers of build files share, and what they all assume.

#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

#include "builds/eval/documents.h"
#include "builds/eval/limits.h"
#include "builds/eval/single_uses.h"
#include "builds/eval/units.h"
#include "builds/uses_flags.h"
#include "catalog/platform.h"
#include "flags/command_line.h"
#include "flags/unit.h"

namespace kernfit::builds {

// What a build is taken to find when it looks for nvcc.
inline constexpr llvm::StringLiteral kAssumedNvcc = "/usr/local/cuda/bin/nvcc";

inline constexpr llvm::StringLiteral kTorchList = "TORCH_CUDA_ARCH_LIST";

// A run of pip in a script, with TORCH_CUDA_ARCH_LIST set.
struct TorchInstall {
  std::string directory;
  Traced arch_list;
};

// A run of cmake in a script.
struct CMakeCall {
  FileSpan where;
  std::string source;
  llvm::StringMap<Traced> cache;
  llvm::StringMap<Traced> environment;
};

// What one build compiles.
struct Build {
  std::string file;  // its top build file
  std::vector<Unit> units;
  std::vector<report::Finding> findings;
  bool generated = false;  // another build system wrote it
};

class Reading {
 public:
  Reading(Documents& documents, catalog::Platform platform);

  Documents& documents;
  const catalog::Platform platform;
  llvm::StringSet<> wanted;  // the files that are being checked
  std::vector<TorchInstall> torch_installs;
  std::vector<CMakeCall> cmake_calls;
  llvm::StringMap<std::string> environment;
  std::vector<report::Finding> problems;  // one may be there several times
  SingleUses single_uses;
  std::optional<catalog::Version> torch;  // the installed release

  // Null, and a problem, if a file that exists cannot be read.
  const Document* open(llvm::StringRef path, Dialect dialect);
  // Reports a build file that is malformed or past a limit.
  void report(FileSpan where, const std::string& cause);
  void report_if_spent(const Budget& budget, const Document& document);

  // As in command_line.h, for a command of the build. Notes its words in `single_uses` if they belong there.
  Invocation read_nvcc_arguments(llvm::ArrayRef<Traced> arguments, llvm::StringRef directory);
  std::optional<Invocation> read_command(llvm::ArrayRef<Traced> words, llvm::StringRef directory);
};

// Whether a variable that is off looks like the one that turns CUDA on: USE_CUDA, GPU, CUDA_ENABLED.
bool is_cuda_switch(llvm::StringRef name);

// Whether text holds an nvcc flag that sets a target.
bool has_target_flag(llvm::StringRef text);

// What `uname -m` prints. Builds are read for Linux on this processor.
llvm::StringRef host_processor();

}  // namespace kernfit::builds
