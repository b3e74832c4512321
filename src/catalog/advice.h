#pragma once

// The cures that several commands give, so that they all give the same one.

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/target.h"

namespace kernfit::catalog {

// "CMake", "Visual Studio".
llvm::StringRef to_string(BuildSystem system);

// The line to paste for a cubin of each target, and PTX of the highest plain one for cards yet to come:
// "set(CMAKE_CUDA_ARCHITECTURES 75-real 86)". `targets` is not empty, and in any order.
std::string target_setting(llvm::ArrayRef<Target> targets, BuildSystem system);

// Where that line goes: "before project()".
llvm::StringRef setting_place(BuildSystem system);

// The line with its place: "set(CMAKE_CUDA_ARCHITECTURES 86) (before project())".
std::string placed_setting(llvm::ArrayRef<Target> targets, BuildSystem system);

// Whether TORCH_CUDA_ARCH_LIST can name the target. For others, PyTorch's setting is a list of nvcc flags.
bool pytorch_accepts(Target target);

// Whether nvcc refuses to make cubins for both in one build, as for sm_100 and sm_100f.
bool clash(Target one, Target other);

// All of `needed`, and those of `wanted` that the toolkit builds. With no toolkit given, that is the one that
// builds the most of `needed`, and then of `wanted`; what it does not build is left out of both.
std::vector<Target> buildable_together(llvm::ArrayRef<Target> needed, llvm::ArrayRef<Target> wanted,
                                       std::optional<Version> toolkit);

// What is assumed of a toolkit that is newer than the catalog; empty for any other.
std::string newer_toolkit_note(Version toolkit);

// The card's own target, under the number by which the toolkit knows it. Absent if the toolkit has none.
std::optional<Target> native_target(int capability, std::optional<Version> toolkit);

// The target to build for a card: its own, or under a toolkit that predates the card the highest whose code
// loads on it. Absent if the toolkit has dropped the card.
std::optional<Target> target_for(int capability, std::optional<Version> toolkit);

// What to do about a card that a build leaves out: "build for it: -gencode ...", or the toolkit to use.
std::string coverage_cure(int capability, std::optional<Version> toolkit, BuildSystem system);

// The toolkits that accept a target: "CUDA 11.8 or newer", "CUDA 5.0 to 11.8". Empty if it is not known.
std::string toolkit_range(Target target);

// Why nvcc refuses a target.
struct Refusal {
  enum class Kind { too_new, removed, malformed };

  Kind kind = Kind::malformed;
  std::string why;   // "CUDA 13.0 no longer builds for sm_70 (Volta); the last that does is CUDA 12.9"
  std::string cure;  // an imperative clause
  std::optional<Target> replacement;  // the nearest target that the toolkit accepts, if one is plain to see
};

// Absent if the toolkit accepts the target, or may: with no toolkit given only a target that none ever had
// is refused, and nothing is known of a target newer than the catalog under a toolkit that is too.
std::optional<Refusal> refusal(Target target, std::optional<Version> toolkit);

// Why a driver cannot serve a toolkit or a card at all, whatever the targets.
struct DriverProblem {
  bool too_old = true;  // or else the driver has dropped the card
  std::string why;
  std::string cure;
};

std::optional<DriverProblem> driver_problem_with_toolkit(Version driver, Version toolkit);
std::optional<DriverProblem> driver_problem_with_card(Version driver, int capability);

}  // namespace kernfit::catalog
