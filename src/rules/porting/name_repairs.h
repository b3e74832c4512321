#pragma once

#include "rules/porting/project_text.h"

namespace kernfit::rules {

// Gives fixes to the findings of removed-api that the parses made, and adds the findings that they cannot
// make: in host files, in code that only the host compiler reads, and about libraries other than CUDA's.
void repair_names(ProjectText& project, Findings& findings);

// Joins the insertions at each place, and drops repeated edits, so that they can form one fix.
std::vector<report::Edit> joined(std::vector<report::Edit> edits);

}  // namespace kernfit::rules
