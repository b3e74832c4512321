#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/platform.h"
#include "flags/traced.h"
#include "flags/unit.h"
#include "flags/words.h"

namespace kernfit::flags {

enum class Compiler { nvcc, clang, opencl, host };

// What one run of a compiler is told.
struct Invocation {
  CompileFlags flags;                    // `complete` is left for the caller to set
  BuildTargets targets;                  // with origin `flags`, `nvcc_default` or `unknown`
  std::vector<std::string> cuda_inputs;  // absolute; the files that it compiles as CUDA
  bool exact = true;                     // no argument that may bear on `flags` was in doubt
  bool only_preprocesses = false;        // -E or -M: it makes no device code
  bool takes_one_target = false;         // -ptx, -cubin or -dlto, with which nvcc refuses a further -gencode
  bool links = true;                     // no flag such as -c stops it before the link
  std::vector<Setting> settings;
  std::string problem;  // an option file that cannot be read, with the cause
};

// Reads a compiler's arguments, without the program's name. Relative paths start at `directory`. The only
// I/O is the reading of option files, from `store`.
Invocation read_arguments(Compiler compiler, llvm::ArrayRef<Traced> arguments, llvm::StringRef directory,
                          const catalog::Platform& platform, const base::FileStore& store = {});

// The same for plain text, quoted as for a POSIX shell: the options of clBuildProgram, or a line of a log.
Invocation read_arguments(Compiler compiler, llvm::StringRef arguments, llvm::StringRef directory,
                          const catalog::Platform& platform, const base::FileStore& store = {});

// The toolkit that a path such as /usr/local/cuda-11.8/bin/nvcc names.
std::optional<catalog::Version> toolkit_in_path(llvm::StringRef path);

// The setting for an option and its value. `name` is empty where a build system writes the option itself.
Setting make_setting(Setting::Kind kind, const Traced& name, const Traced& value);

// The compiler that a program is, by its name.
std::optional<Compiler> compiler_named(llvm::StringRef program);

// Reads a whole command, passing over launchers such as ccache. Nothing if it runs neither nvcc nor clang.
std::optional<Invocation> read_command(llvm::ArrayRef<Traced> words, llvm::StringRef directory,
                                       const catalog::Platform& platform, const base::FileStore& store = {});

// An option of a compiler with its value, or any other word.
struct Argument {
  enum class About { targets, path, other };

  About about = About::other;
  std::vector<std::string> words;  // for a path, the option and then the path
};

// Groups a compiler's arguments without reading them, so with no I/O.
std::vector<Argument> group_arguments(llvm::ArrayRef<std::string> words);

}  // namespace kernfit::flags
