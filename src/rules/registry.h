#pragma once

// Runs the checks of the rules in rules.def.

#include "rules/checks.h"
#include "rules/published.h"

namespace kernfit::rules {

// Every rule that reads one parse of a unit in this language.
Findings check_source(const Context& context);

// Of those, only incomplete-analysis.
Findings check_compiles(const Context& context);

// Every rule that has the hook of that name.
std::vector<Excess> find_excesses(const Context& context);
Findings check_all_passes(const AllPasses& passes);
Findings check_host_file(const HostFile& host);
Findings check_kernel_requests(const KernelRequests& requests);
Findings check_opencl_build(const OpenclBuild& build);

// Adds what the rules that work across files take from this parse.
void publish_facts(const Context& context, PublishedFacts& facts);

// Those rules' findings. `facts` has one entry for each of the project's units.
Findings check_project(const Project& project, llvm::ArrayRef<const PublishedFacts*> facts);

// Adds the findings of the rules that judge builds, and gives those that blame a target the edit to the build
// that cures them. `supported` has for each unit the targets that its code works on.
void check_builds(const Project& project,
                  llvm::ArrayRef<const std::optional<std::vector<catalog::Target>>*> supported,
                  Findings& findings);

}  // namespace kernfit::rules
