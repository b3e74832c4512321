#pragma once

#include "rules/porting/project_text.h"

namespace kernfit::rules {

// Gives the findings about cutil.h, helper_cuda.h and their relatives, where a project includes but lacks
// them, a fix that puts a generated header in their place.
void repair_sdk_headers(ProjectText& project, Findings& findings);

}  // namespace kernfit::rules
