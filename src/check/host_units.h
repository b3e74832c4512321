#pragma once

#include "check/torch_headers.h"

namespace kernfit::check {

// Analyses any units by way of `analyse`, which knows CUDA only as files. The strings of a host file become
// files in memory. A wrapper is read as a CUDA file, for the facts that it publishes.
std::vector<Analysed> analyse_with_hosts(const std::vector<flags::Unit>& units, base::FileStore store,
                                         const catalog::Platform& platform, const ProjectFiles& project_files,
                                         const Analyse& analyse);

}  // namespace kernfit::check
