#include "catalog/advice.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cassert>
#include <set>

#include "base/error.h"
#include "catalog/pytorch.h"
#include "catalog/toolkits.h"

namespace kernfit::catalog {
namespace {

struct Syntax {
  const char* name;
  const char* before;
  const char* separator;
  const char* after;
  const char* place;
};

// In the order of the enumeration.
constexpr Syntax kSyntaxes[] = {
    {"nvcc", "", " ", "", "on the command line"},
    {"CMake", "set(CMAKE_CUDA_ARCHITECTURES ", " ", ")", "before project()"},
    {"FindCUDA", "list(APPEND CUDA_NVCC_FLAGS ", " ", ")",
     "before cuda_add_executable() or cuda_add_library()"},
    {"Make", "", " ", "", "among the flags of the nvcc command"},
    {"PyTorch", "TORCH_CUDA_ARCH_LIST=\"", ";", "\"", "in the environment of the build"},
    {"Visual Studio", "", ";", "", "under Properties > CUDA C/C++ > Device > Code Generation"},
    {"Eclipse", "", ", ", "", "under Properties > Build > Settings > CUDA"},
};

const Syntax& syntax_of(BuildSystem system) { return kSyntaxes[static_cast<size_t>(system)]; }

std::string entry_for(Target target, bool with_ptx, BuildSystem system) {
  const std::string real = to_string(target);
  const std::string compute = to_string(virtual_target(target), "compute_");
  switch (system) {
    case BuildSystem::cmake:
      return to_string(virtual_target(target), "") + (with_ptx ? "" : "-real");
    case BuildSystem::pytorch:
      return dotted(virtual_target(target)) + (with_ptx ? "+PTX" : "");
    case BuildSystem::visual_studio:  // which adds the PTX by itself
      return formatted("{0},{1}", compute, real);
    case BuildSystem::eclipse:
      return formatted("GPU code {0}", dotted(target)) +
             (with_ptx ? formatted(", PTX code {0}", dotted(virtual_target(target))) : "");
    default:
      return formatted("-gencode arch={0},code={1}", compute, real) +
             (with_ptx ? formatted(" -gencode arch={0},code={0}", compute) : "");
  }
}

// Beside the cubin of its family, a plain target can give only PTX.
std::string ptx_entry_for(Target target, BuildSystem system) {
  return system == BuildSystem::cmake           ? to_string(target, "") + "-virtual"
         : system == BuildSystem::visual_studio ? formatted("{0},{0}", to_string(target, "compute_"))
         : system == BuildSystem::eclipse
             ? "PTX code " + dotted(target)
             : formatted("-gencode arch={0},code={0}", to_string(target, "compute_"));
}

bool needs_flags(llvm::ArrayRef<Target> targets, BuildSystem system) {
  return system == BuildSystem::pytorch && !llvm::all_of(targets, pytorch_accepts);
}

Refusal too_new(const TargetInfo& info, Version toolkit) {
  const Target target = info.target;
  Refusal refusal{Refusal::Kind::too_new,
                  formatted("CUDA {0} does not know {1} ({2}), which came with CUDA {3}", to_string(toolkit),
                            to_string(target), info.architecture, to_string(info.first_toolkit)),
                  formatted("use {0}", toolkit_range(target)), target_for(target.capability, toolkit)};
  if (refusal.replacement && target.suffix == Suffix::none)
    refusal.cure += formatted(", or build {0} with its PTX, which runs on those cards too",
                              to_string(*refusal.replacement));
  else
    refusal.cure += ", or drop the target if no card of yours needs it";
  return refusal;
}

Refusal removed(const TargetInfo& info, Version toolkit) {
  const std::string last = to_string(*info.last_toolkit);
  const Target renamed{current_capability(info.target.capability), info.target.suffix};
  if (renamed != info.target)
    return {Refusal::Kind::removed,
            formatted("{0} was renamed {1} after CUDA {2}", to_string(info.target), to_string(renamed), last),
            "write " + to_string(renamed), renamed};
  const auto targets = targets_of(toolkit);
  const Target lowest = *llvm::find_if(targets, [](Target target) { return !is_tegra(target.capability); });
  return {Refusal::Kind::removed,
          formatted("CUDA {0} no longer builds for {1} ({2}); the last that does is CUDA {3}",
                    to_string(toolkit), to_string(info.target), info.architecture, last),
          formatted("drop it, as CUDA {3} starts at {0}; keep CUDA {1} only for a card of capability {2}",
                    to_string(lowest), last, capability_string(info.target.capability), to_string(toolkit)),
          lowest};
}

Refusal nonexistent(Target target) {
  Refusal refusal{Refusal::Kind::malformed, formatted("no toolkit has a target {0}", to_string(target)),
                  "use the capability that `kernfit gpu` gives for your card"};
  if (!find_target({target.capability})) return refusal;
  refusal.replacement = Target{target.capability};
  refusal.cure = "write " + to_string(*refusal.replacement);
  return refusal;
}

// Whether a toolkit newer than the catalog may have added the target.
bool may_come(Target target) {
  constexpr int kOldestGrowingFamily = 100;
  return target.capability >= kOldestGrowingFamily;
}

}  // namespace

llvm::StringRef to_string(BuildSystem system) { return syntax_of(system).name; }

llvm::StringRef setting_place(BuildSystem system) { return syntax_of(system).place; }

std::string target_setting(llvm::ArrayRef<Target> targets, BuildSystem system) {
  assert(!targets.empty());
  if (needs_flags(targets, system)) {
    const std::string flags = target_setting(targets, BuildSystem::nvcc);
    return formatted(R"(extra_compile_args={{"nvcc": ["{0}"]})",
                     llvm::join(llvm::to_vector(llvm::split(flags, ' ')), R"(", ")"));
  }
  const std::set<Target> sorted(targets.begin(), targets.end());
  std::optional<Target> highest_plain;
  for (const Target target : sorted)
    if (target.suffix == Suffix::none) highest_plain = target;
  llvm::SmallVector<std::string> entries;
  for (const Target target : sorted)
    if (target.suffix != Suffix::none || !sorted.contains({target.capability, Suffix::family}))
      entries.push_back(entry_for(target, target == highest_plain, system));
    else if (target == highest_plain)
      entries.push_back(ptx_entry_for(target, system));
  const Syntax& syntax = syntax_of(system);
  const bool is_nvcc_line = llvm::StringRef(entries.front()).starts_with("-gencode");
  if (is_nvcc_line && sorted.size() == 1 && highest_plain) entries = {"-arch=" + to_string(*highest_plain)};
  return syntax.before + llvm::join(entries, syntax.separator) + syntax.after;
}

std::string placed_setting(llvm::ArrayRef<Target> targets, BuildSystem system) {
  return formatted("{0} ({1})", target_setting(targets, system),
                   needs_flags(targets, system) ? "in the extension's setup.py" : setting_place(system));
}

bool pytorch_accepts(Target target) { return pytorch_takes(dotted(target), kNewestPytorch); }

bool clash(Target one, Target other) {
  return one.capability == other.capability && one != other && one.suffix != Suffix::arch &&
         other.suffix != Suffix::arch;
}

std::vector<Target> buildable_together(llvm::ArrayRef<Target> needed, llvm::ArrayRef<Target> wanted,
                                       std::optional<Version> toolkit) {
  const auto built_by = [](Version version, llvm::ArrayRef<Target> targets) {
    return llvm::filter_to_vector(targets, [&](Target target) { return !refusal(target, version); });
  };
  const auto score = [&](const Toolkit& one) {
    return std::tuple(built_by(one.version, needed).size(), built_by(one.version, wanted).size(),
                      one.version);
  };
  const Version version = toolkit ? *toolkit : std::ranges::max(all_toolkits(), {}, score).version;
  std::set<Target> kept;
  for (const Target target : needed)
    if (toolkit || !find_target(target) || accepts(version, target)) kept.insert(target);
  for (const Target target : built_by(version, wanted)) kept.insert(target);
  return {kept.begin(), kept.end()};
}

std::string newer_toolkit_note(Version toolkit) {
  if (!is_newer_than_catalog(toolkit)) return "";
  return formatted(
      "CUDA {0} is newer than kernfit's tables, and is judged as CUDA {1}: targets and names that it adds or "
      "drops are not known",
      to_string(toolkit), to_string(all_toolkits().back().version));
}

std::optional<Target> native_target(int capability, std::optional<Version> toolkit) {
  if (!toolkit || (is_newer_than_catalog(*toolkit) && !find_target({capability}))) return Target{capability};
  for (const Target target : targets_of(*toolkit))
    if (current_capability(target.capability) == current_capability(capability)) return target;
  return std::nullopt;
}

std::optional<Target> target_for(int capability, std::optional<Version> toolkit) {
  if (const auto own = native_target(capability, toolkit)) return own;
  for (const auto targets = targets_of(*toolkit); const Target target : llvm::reverse(targets))
    if (target.suffix == Suffix::none && !is_tegra(target.capability) && target.capability < capability)
      return virtual_target(target);
  return std::nullopt;
}

std::string coverage_cure(int capability, std::optional<Version> toolkit, BuildSystem system) {
  const Target own{capability};
  const auto target = target_for(capability, toolkit);
  if (!target)
    return formatted("CUDA {0} cannot build for capability {1}; use {2} with {3}", to_string(*toolkit),
                     capability_string(capability), toolkit_range(own), target_setting(own, system));
  const std::string setting = target_setting(*target, system);
  if (native_target(capability, toolkit)) return formatted("build for {0}: {1}", to_string(*target), setting);
  return formatted("CUDA {0} predates {1}, so build {2} with its PTX: {3}", to_string(*toolkit),
                   to_string(own), to_string(*target), setting);
}

std::string toolkit_range(Target target) {
  const TargetInfo* info = find_target(target);
  if (!info) return "";
  const std::string first = "CUDA " + to_string(info->first_toolkit);
  if (!info->last_toolkit) return first + " or newer";
  return info->last_toolkit == info->first_toolkit ? first : first + " to " + to_string(*info->last_toolkit);
}

std::optional<Refusal> refusal(Target target, std::optional<Version> toolkit) {
  const TargetInfo* info = find_target(target);
  if (!info) {
    if (may_come(target) && (!toolkit || is_newer_than_catalog(*toolkit))) return std::nullopt;
    return nonexistent(target);
  }
  if (!toolkit || accepts(*toolkit, target)) return std::nullopt;
  return *toolkit < info->first_toolkit ? too_new(*info, *toolkit) : removed(*info, *toolkit);
}

std::optional<DriverProblem> driver_problem_with_toolkit(Version driver, Version toolkit) {
  const int needed = nearest_toolkit(toolkit).min_driver;
  if (driver.major >= needed) return std::nullopt;
  DriverProblem problem{.why = formatted("programs built with CUDA {0} need driver {1} or newer, not {2}",
                                         to_string(toolkit), needed, to_driver_string(driver)),
                        .cure = formatted("update the driver to {0} or newer", needed)};
  if (const Toolkit* older = toolkit_for_driver(driver))
    problem.cure += formatted(", or build with CUDA {0} or older", to_string(older->version));
  return problem;
}

std::optional<DriverProblem> driver_problem_with_card(Version driver, int capability) {
  constexpr int kBranchWidth = 10;  // Windows drivers of branch 580 go up to 582
  const TargetInfo* info = find_target({capability});
  if (!info) return std::nullopt;
  const std::string cards = formatted("cards of capability {0}", capability_string(capability));
  if (info->first_driver && driver.major < *info->first_driver)
    return DriverProblem{true, formatted("driver {0} is older than {1}", to_driver_string(driver), cards),
                         formatted("update the driver to {0} or newer", *info->first_driver)};
  if (info->last_driver && driver.major >= *info->last_driver + kBranchWidth)
    return DriverProblem{false, formatted("driver {0} no longer runs {1}", to_driver_string(driver), cards),
                         formatted("keep a driver of branch {0}", *info->last_driver)};
  return std::nullopt;
}

}  // namespace kernfit::catalog
