#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"
#include "rules/porting/name_repairs.h"
#include "rules/porting/own_copies.h"
#include "rules/porting/removed_behaviour.h"
#include "rules/porting/sdk_headers.h"
#include "rules/porting/texture_port.h"
#include "rules/porting/using_directives.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) { return missing_apis(passes, report::Rule::removed_api); }

Findings check_parse(const Context& context) {
  Findings findings;
  for (const auto find : {device_side_waits, own_dispatch_on_type, kernel_templates_of_other_files,
                          narrow_addresses, missing_includes, ambiguous_cuda_namespace})
    llvm::append_range(findings, find(context));
  return findings;
}

Findings judge(const Project& project, llvm::ArrayRef<Published<TextureFacts>> textures) {
  ProjectText text(project);
  repair_names(text, project.findings);
  repair_textures(text, textures, project.findings);
  repair_sdk_headers(text, project.findings);
  repair_own_copies(text, project.findings);
  return {};
}

}  // namespace

Checks removed_api() {
  return across_files<TextureFacts, find_textures, judge>({.cuda = check_parse, .all_passes = check});
}

}  // namespace kernfit::rules
