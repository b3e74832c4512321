#pragma once

#include <string>
#include <vector>

namespace kernfit::run {

// Where CUPTI may be, the best first: the user's choice alone, or else a copy that the process has loaded,
// one that came with its CUDA runtime or Python packages, those of installed toolkits, and the loader's own
// search. A second copy beside the program's own would clash with it.
std::vector<std::string> cupti_candidates(int cuda_version);

}  // namespace kernfit::run
