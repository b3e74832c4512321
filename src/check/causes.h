#pragma once

#include "check/analyser.h"

namespace kernfit::check {

// Leaves one incomplete-analysis finding for each cause, which says how many files it affects, and none where
// another rule explains the same error. It comes after suppression, so that hiding one place hides no other.
void keep_one_finding_per_cause(std::vector<report::Finding>& findings, llvm::ArrayRef<flags::Unit> units,
                                llvm::ArrayRef<Analysed> results);

}  // namespace kernfit::check
