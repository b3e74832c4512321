#pragma once

// Reads the targets that each notation asks for. An entry says why its spelling is refused, but whether a
// toolkit knows a well-formed target is left to the rules.

#include <llvm/ADT/ArrayRef.h>

#include <optional>

#include "catalog/platform.h"
#include "flags/traced.h"
#include "flags/unit.h"

namespace kernfit::flags {

// How many targets one command may name. Edits compare each with every other.
inline constexpr size_t kMaxEntries = 1000;

// A target flag and its value, as they reach the compiler.
struct TargetFlag {
  Traced name;
  Traced value;
};

struct TargetFlags {
  std::optional<TargetFlag> arch;  // the last one
  std::vector<TargetFlag> codes;
  std::vector<TargetFlag> gencodes;
  std::vector<TargetFlag> offload_archs;  // clang's
  bool clang_ptx = true;
  bool single_image = false;  // -ptx or -cubin, which take one target
  bool only_ptx = false;
  bool lto = false;
  bool relocatable = false;
  bool device_debug = false;

  bool takes_one_target() const { return single_image || lto; }
  bool empty() const { return !arch && codes.empty() && gencodes.empty() && offload_archs.empty(); }
};

BuildTargets read_target_flags(const TargetFlags& flags, const catalog::Platform& platform);

// One of CMake's and nvcc's words for a set of targets: "all", "all-major" or "native". Else nothing.
std::optional<BuildTargets> read_target_word(const Traced& word, const catalog::Platform& platform);

// Where a value is written: all of it if it stands in one place, or else its first number.
report::Location location_of(const Traced& value);

// A value of CMAKE_CUDA_ARCHITECTURES, such as "75-real;86" or "all".
BuildTargets read_cmake_architectures(const Traced& list, const catalog::Platform& platform);

// A value of TORCH_CUDA_ARCH_LIST, or of FindCUDA's CUDA_SELECT_NVCC_ARCH_FLAGS: "7.5 8.6+PTX", "Ampere".
BuildTargets read_dotted_list(const Traced& list);

// Visual Studio's CodeGeneration: "compute_52,sm_52;compute_86,sm_86".
BuildTargets read_code_generation(const Traced& list);

// An entry that compiles `target` to a cubin, to PTX or to both.
TargetEntry simple_entry(const Traced& spelling, catalog::Target target, bool cubin, bool ptx);

// What applies where nothing is set.
BuildTargets default_targets(const catalog::Platform& platform);

// Targets that are set, located at their first entry.
BuildTargets known_targets(std::vector<TargetEntry> entries);

// `cause` is the construct that could not be followed.
BuildTargets unknown_targets(std::string reason, FileSpan cause);
// For targets that are the cards of the machine that builds.
BuildTargets targets_of_machine(std::string reason, FileSpan cause);
// For a value that is not certain.
BuildTargets unknown_targets(const Traced& value);

// The targets of one command line that gets both settings.
BuildTargets combined(BuildTargets first, BuildTargets second);

}  // namespace kernfit::flags
