#include "report/rule_ids.h"
#include "rules/checks.h"
#include "rules/features/failures.h"
#include "rules/porting/name_repairs.h"
#include "rules/porting/texture_port.h"

namespace kernfit::rules {
namespace {

Findings check(const AllPasses& passes) { return missing_apis(passes, report::Rule::removed_api); }

Findings judge(const Project& project, llvm::ArrayRef<Published<TextureFacts>> textures) {
  ProjectText text(project);
  repair_names(text, project.findings);
  repair_textures(text, textures, project.findings);
  return {};
}

}  // namespace

Checks removed_api() { return across_files<TextureFacts, find_textures, judge>({.all_passes = check}); }

}  // namespace kernfit::rules
