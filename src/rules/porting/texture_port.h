#pragma once

#include "rules/porting/project_text.h"
#include "rules/porting/texture_facts.h"

namespace kernfit::rules {

// Gives the findings about texture and surface references the fixes that turn them into objects. Files that
// share a reference are repaired together, so one finding among them gets the fix.
void repair_textures(ProjectText& project, llvm::ArrayRef<Published<TextureFacts>> units, Findings& findings);

}  // namespace kernfit::rules
