// The ranges of data that a project states in its settings. They travel to the rules as a macro definition,
// so that they reach every unit, embedded kernels included, and are part of each cache key.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <string>
#include <vector>

namespace kernfit::flags {

// The data is zero, or between two magnitudes.
struct StatedRange {
  std::string variable;  // "mass" or "kernel::mass"; empty for the whole project
  double least = 0;
  double greatest = 0;
};

// The -D flag that carries them.
std::string flag_for(llvm::ArrayRef<StatedRange> ranges);

// `macros` are those of a unit's flags.
std::vector<StatedRange> stated_ranges(llvm::ArrayRef<std::string> macros);

}  // namespace kernfit::flags
