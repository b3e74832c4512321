#pragma once

#include "check/skipped.h"
#include "report/report.h"

namespace kernfit::check {

// Adds to a report that has its findings: how many files were analysed and how fully, and for each file the
// targets that it is built for and those that its code supports.
void summarise(const Snapshot& snapshot, const Skipped& skipped, const catalog::Platform& platform,
               report::Report& report);

// The targets that the binary gets code for, in ascending order.
std::vector<catalog::Target> built_for(const flags::BuildTargets& build);

// "CMakeLists.txt:3", "flag", "nvcc default" or "unknown".
std::string origin_of(const flags::BuildTargets& build);

}  // namespace kernfit::check
