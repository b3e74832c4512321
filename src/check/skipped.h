#pragma once

#include <map>

#include "check/pipeline.h"

namespace kernfit::check {

// The GPU code that a run met and did not read.
struct Skipped {
  std::map<std::string, std::vector<std::string>> files;  // by what they hold, such as "HIP"
  // For each named file that was not read, and for a run that read none of the GPU code that it met.
  Findings findings;
};

// Costs one read of each C, C++ and Python file that no unit has read.
Skipped find_skipped(const Snapshot& snapshot, const base::IgnoreList& excluded);

}  // namespace kernfit::check
