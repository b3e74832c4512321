#pragma once

// What configuring a CMake project leaves behind, as far as it bears on compiling CUDA.

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <deque>
#include <optional>

#include "builds/cmake/syntax.h"
#include "builds/eval/units.h"
#include "builds/uses_flags.h"
#include "flags/traced.h"

namespace kernfit::builds::cmake {

inline constexpr llvm::StringLiteral kArchitectures = "CMAKE_CUDA_ARCHITECTURES";

// A hidden property: the unquoted argument that set CUDA_ARCHITECTURES, which needs quotes to become a list.
inline constexpr llvm::StringLiteral kUnquotedArchitectures = " unquoted architectures";

// A hidden property: the target was made under policy CMP0104, with CUDA enabled.
inline constexpr llvm::StringLiteral kNeedsArchitectures = " needs architectures";

// The undecided conditions that a command runs under, outermost first.
struct Guard {
  size_t id = 0;
  bool side = false;
  FileSpan cause;
};
using Guards = std::vector<Guard>;

// The properties of a target, a directory or a source file.
struct Properties {
  Guards created_under;
  llvm::StringMap<Traced> values;

  Traced get(llvm::StringRef name) const { return values.lookup(name); }
  enum class How { replace, append, prepend, append_string };
  // A change made under conditions that the owner does not share leaves the value in doubt.
  void change(llvm::StringRef name, Traced value, How how, const Guards& guards);
};

struct Directory {
  std::string source;
  std::string binary;
  const Directory* parent = nullptr;
  FileSpan added_by;  // the command in the parent's own file that led to it
  Properties properties;
  llvm::StringMap<Properties> sources;  // by absolute path
  // As the variables stand at the end of its CMakeLists.txt.
  Traced cuda_flags;
  Traced build_type;
  llvm::StringMap<Traced> host_flags;  // by language, and under "EXE_LINKER" for links
};

struct Target {
  std::string name;
  const Command* command = nullptr;  // that made it
  FileSpan call;                     // the command in the directory's own file that led to it
  Directory* directory = nullptr;
  Properties properties;
  bool compiles = true;
  std::optional<Traced> find_cuda_flags;  // set where FindCUDA, not CMake itself, runs nvcc
};

// A COMMAND of add_custom_command() or add_custom_target() that names a CUDA file.
struct CustomCommand {
  std::vector<Traced> words;
  std::string directory;
  FileSpan where;
};

// A command that names targets, to be checked for having no effect.
struct Assignment {
  enum class Effect { done, hidden_by_cache, skipped_by_guard };

  std::string variable;
  Traced value;
  const Command* command = nullptr;
  FileSpan block;  // what would have to move: the command, or the if() around it
  const Directory* directory = nullptr;
  size_t targets_before = 0;
  Effect effect = Effect::done;
};

struct Model {
  std::deque<Directory> directories;
  std::deque<Target> targets;
  // A name has several targets if each side of an undecided condition makes one.
  llvm::StringMap<llvm::SmallVector<Target*, 1>> targets_by_name;
  std::vector<CustomCommand> custom_commands;
  std::vector<Assignment> assignments;
  llvm::StringSet<> variables_read;           // target variables that the project reads
  llvm::StringSet<> switches_off;             // variables that a condition found to be false
  llvm::StringMap<std::string> cuda_choices;  // cache entries that list "cuda" among their values
  llvm::StringMap<Traced> cache;

  const Command* cuda_enabled_by = nullptr;
  const Directory* cuda_enabled_in = nullptr;
  const Command* find_cuda_loaded_by = nullptr;
  std::optional<Traced> default_architectures;  // that CMake put into the cache by itself
  std::vector<GeneratedHeader> generated_headers;
  std::vector<Setting> libraries;       // those of the toolkit that targets link
  std::vector<report::Finding> errors;  // that stop the configure step
  Traced toolkit_root;                  // where the project names one
  Gaps gaps;
  bool has_outside_projects = false;  // they may read variables that this one only sets
  bool has_outside_switches =
      false;  // a package or an unknown command may give nvcc such as --extended-lambda

  bool is_default(const Traced& architectures) const;
  // `given` with the toolkit that the project names, as platform_for has it.
  catalog::Platform platform(const catalog::Platform& given) const;
};

// The items of a list. Square brackets and a backslash protect a semicolon.
std::vector<Traced> split_list(const Traced& list, bool keep_empty = false);

// What if() and $<BOOL> take for false.
bool is_false_constant(llvm::StringRef text);
// The words that if() and option() take for true.
bool is_true_constant(llvm::StringRef text);

}  // namespace kernfit::builds::cmake
