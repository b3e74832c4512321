#pragma once

// What the file of a rule gives to the registry: the functions to call, and when.

#include <llvm/ADT/ArrayRef.h>

#include "base/jobs/serial.h"
#include "rules/context.h"

namespace kernfit::rules {

// What a rule has learnt from one parse of a unit. `Facts` is plain data, as base/jobs/serial.h takes it.
template <class Facts>
struct Published {
  const flags::Unit& unit;
  Facts facts;
};

// What a rule that judges a whole run is given.
struct Project {
  const catalog::Platform& platform;
  llvm::ArrayRef<flags::Unit> units;
  const base::FileStore& store;                // the text that edits refer to
  llvm::ArrayRef<flags::Unit> other_commands;  // those of the build that link, or compile host code
  llvm::ArrayRef<std::string> cuda_users;      // as in check::Sources
  llvm::ArrayRef<std::string> build_files;
  std::function<std::vector<std::string>()>
      all_files;       // the whole repository's, where a part of it was named
  Findings& findings;  // those of the units, to which a rule may add a fix that needs more than one file
};

// Defined in rules/features/feature_facts.h.
struct AllPasses;
// Defined in rules/launch/excess.h.
struct Excess;

// Defined in rules/opencl/opencl.h.
struct HostFile;
struct KernelRequests;
struct OpenclBuild;

struct Build;  // see targets/build.h

// Each may be null.
struct Checks {
  // Called in a worker for each parse. The findings are cached with the unit.
  Findings (*cuda)(const Context&) = nullptr;
  Findings (*opencl)(const Context&) = nullptr;
  // Called for every parse of a CUDA unit, also those that only show what else the code supports.
  std::vector<Excess> (*excesses)(const Context&) = nullptr;
  // Called after the last parse of a CUDA unit.
  Findings (*all_passes)(const AllPasses&) = nullptr;
  // Called for each host file with kernels in its strings, for each program from which it creates kernels by
  // name, and for each OpenCL program once its errors have been traced to their causes.
  Findings (*host_file)(const HostFile&) = nullptr;
  Findings (*kernel_requests)(const KernelRequests&) = nullptr;
  Findings (*opencl_build)(const OpenclBuild&) = nullptr;
  // Called once with every setting of targets in the project.
  Findings (*builds)(const Project&, llvm::ArrayRef<Build>) = nullptr;
  // Set by `across_files`.
  std::optional<std::string> (*publish)(const Context&) = nullptr;
  Findings (*judge)(const Project&, llvm::ArrayRef<Published<llvm::StringRef>>) = nullptr;
};

// The checks of a rule that needs more than one file. `gather` runs on each parse of a CUDA unit, and its
// facts are cached with the unit. `judge` runs once on the facts of all units; its fixes may span files.
template <class Facts, std::optional<Facts> (*gather)(const Context&),
          Findings (*judge)(const Project&, llvm::ArrayRef<Published<Facts>>)>
Checks across_files(Checks checks = {}) {
  checks.publish = [](const Context& context) {
    const std::optional<Facts> facts = gather(context);
    return facts ? std::optional(base::to_bytes(*facts)) : std::nullopt;
  };
  checks.judge = [](const Project& project, llvm::ArrayRef<Published<llvm::StringRef>> all) {
    std::vector<Published<Facts>> typed;
    for (const auto& [unit, bytes] : all) typed.push_back({unit, base::from_bytes<Facts>(bytes)});
    return judge(project, typed);
  };
  return checks;
}

}  // namespace kernfit::rules
