#pragma once

#include "check/sources.h"

namespace kernfit::check {

// Replaces the findings about headers that a Git submodule would supply, had it been checked out, with one
// for each such submodule.
void blame_missing_submodules(std::vector<report::Finding>& findings, const Sources& sources,
                              const base::FileStore& store);

}  // namespace kernfit::check
