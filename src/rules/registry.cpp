#include "rules/registry.h"

#include <llvm/ADT/STLExtras.h>

#include "flags/options.h"
#include "report/rule_ids.h"
#include "rules/launch/excess.h"
#include "rules/targets/build_fixes.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {

#define RULE(id, ...) Checks id();
#define RULE_WITHOUT_CHECKS(...)
#include "rules/rules.def"

namespace {

llvm::ArrayRef<std::pair<report::Rule, Checks>> all_checks() {
  static const std::pair<report::Rule, Checks> checks[] = {
#define RULE(id, ...) {report::Rule::id, id()},
#define RULE_WITHOUT_CHECKS(...)
#include "rules/rules.def"
  };
  return checks;
}

template <class Results, class Input>
Results run_hook(Results (*Checks::*hook)(const Input&), const Input& input) {
  Results findings;
  for (const auto& [rule, checks] : all_checks())
    if (checks.*hook) llvm::append_range(findings, (checks.*hook)(input));
  return findings;
}

}  // namespace

Findings check_source(const Context& context) {
  return run_hook(context.unit.language == flags::Language::cuda ? &Checks::cuda : &Checks::opencl, context);
}

Findings check_compiles(const Context& context) { return incomplete_analysis().cuda(context); }

std::vector<Excess> find_excesses(const Context& context) { return run_hook(&Checks::excesses, context); }

Findings check_all_passes(const AllPasses& passes) { return run_hook(&Checks::all_passes, passes); }

Findings check_host_file(const HostFile& host) { return run_hook(&Checks::host_file, host); }

Findings check_kernel_requests(const KernelRequests& requests) {
  return run_hook(&Checks::kernel_requests, requests);
}

Findings check_opencl_build(const OpenclBuild& build) { return run_hook(&Checks::opencl_build, build); }

void publish_facts(const Context& context, PublishedFacts& facts) {
  for (const auto& [rule, checks] : all_checks())
    if (auto bytes = checks.publish ? checks.publish(context) : std::nullopt)
      facts.emplace(rule, std::move(*bytes));
}

Findings check_project(const Project& project, llvm::ArrayRef<const PublishedFacts*> facts) {
  Findings findings;
  for (const auto& [rule, checks] : all_checks()) {
    if (!checks.judge) continue;
    std::vector<Published<llvm::StringRef>> own;
    for (const auto& [unit, published] : llvm::zip_equal(project.units, facts))
      for (const auto& [publisher, bytes] : *published)
        if (publisher == rule) own.push_back({unit, bytes});
    llvm::append_range(findings, checks.judge(project, own));
  }
  return findings;
}

void check_builds(const Project& project, llvm::ArrayRef<const Supported*> supported, Findings& findings) {
  const std::vector<Build> builds = builds_of(project, supported);
  for (const Build& build : builds) offer_fix_for_code(build, findings);
  offer_option(project, flags::kLinkTemplateKernels, "it is built with CUDA 12.8 or newer", findings);
  for (const auto& [rule, checks] : all_checks())
    if (checks.builds) llvm::append_range(findings, checks.builds(project, builds));
}

}  // namespace kernfit::rules
