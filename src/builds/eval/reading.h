#pragma once

// The state that the readers of build files share, and what they all assume.

#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

#include "builds/builds.h"
#include "builds/eval/documents.h"
#include "builds/eval/limits.h"
#include "builds/eval/single_uses.h"
#include "builds/eval/units.h"
#include "builds/step.h"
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
  bool generated = false;            // another build system wrote it
  std::vector<Unit> other_commands;  // as in Builds
  Steps steps;                       // only where Reading::steps asks for them
};

// Variables that a user may set, each with a value that sends one of a build's conditions the other way.
using Switches = std::vector<std::pair<std::string, std::string>>;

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
  std::vector<report::Finding> database_findings;
  SingleUses single_uses;
  std::optional<catalog::Version> torch;               // the installed release
  std::optional<std::map<std::string, Trace>> traces;  // only where the query asks for them
  std::optional<Steps> steps;  // of the build that is being followed; only where they are asked for
  std::string current_file;    // the build file whose trace grows
  bool varies_cmake = true;
  Variants variants;  // likewise only with traces

  // Adds to the trace a command of the build, or the input of an operation that is not modelled.
  void trace(llvm::ArrayRef<Traced> words);
  // The same for nvcc's arguments, of which those that name targets are left out.
  void trace_arguments(llvm::ArrayRef<Traced> words);
  // Adds to the trace a statement that stops the build.
  void trace_failure(FileSpan where);

  // Adds to the steps something that keeps them from being known.
  void note_unknown_step(FileSpan where, const std::string& what);

  // Reads the build of `current_file` once for each switch, and for each that those readings bring out. Past
  // a limit, the rest are set together. `read` is given switches, and gives the units and further switches.
  void trace_variants(const Switches& switches, llvm::StringRef prefix,
                      llvm::function_ref<std::pair<std::vector<Unit>, Switches>(const Switches&)> read);

  // Null, and a problem, if a file that exists cannot be read.
  const Document* open(llvm::StringRef path, Dialect dialect);
  // Reports a build file that is malformed or past a limit.
  void report(FileSpan where, const std::string& cause);
  void report_if_spent(const Budget& budget, const Document& document);

  // As in command_line.h, for a command of the build. Notes its words in `single_uses` if they belong there.
  Invocation read_nvcc_arguments(llvm::ArrayRef<Traced> arguments, llvm::StringRef directory,
                                 const std::optional<catalog::Platform>& own_platform = {});
  std::optional<Invocation> read_command(llvm::ArrayRef<Traced> words, llvm::StringRef directory);
  // Looks on this machine for the programs and folders that settings name.
  void look_for(llvm::MutableArrayRef<Setting> settings) const;
  // Adds a command to `others` if it is one of Builds::other_commands. `invocation` is null unless it is
  // nvcc's.
  void note_other_command(llvm::ArrayRef<Traced> words, const Invocation* invocation,
                          catalog::BuildSystem system, FileSpan where, std::vector<Unit>& others);
};

// Whether a program is a C, C++ or Fortran compiler, or a linker, by its name.
bool is_host_compiler(llvm::StringRef program);

// Whether a variable that is off looks like the one that turns CUDA on: USE_CUDA, GPU, CUDA_ENABLED.
bool is_cuda_switch(llvm::StringRef name);

// Whether text holds an nvcc flag that sets a target.
bool has_target_flag(llvm::StringRef text);

// What `uname -m` prints. Builds are read for Linux on this processor.
llvm::StringRef host_processor();

}  // namespace kernfit::builds
