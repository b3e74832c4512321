#pragma once

#include <vector>

#include "check/analyser.h"
#include "report/report.h"

namespace kernfit::check {

// Adds to a report that has its findings: how many files were analysed and how fully, and for each file the
// targets that it is built for and those that its code supports.
void summarise(const std::vector<flags::Unit>& units, const std::vector<Analysed>& results,
               report::Report& report);

}  // namespace kernfit::check
