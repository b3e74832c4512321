// Chooses the kernels, block shapes and warps to trace. Use UnitIndex::get for both.
#pragma once

#include "analysis/kernels.h"
#include "analysis/threads/trace.h"

namespace kernfit::analysis {

struct KernelTrace {
  const clang::FunctionDecl* kernel = nullptr;
  bool knows_shape = false;  // from the launches; otherwise it is a usual one
  Trace trace;
};

// For finding faults: two warps of one shape, for a few instances of each kernel that shares memory or
// synchronises.
struct QuickTraces {
  explicit QuickTraces(const UnitIndex& unit);

  std::vector<KernelTrace> all;
};

// For mending them: every warp, shape and instance, and the functions that no kernel reaches.
struct FullTraces {
  explicit FullTraces(const UnitIndex& unit);

  std::vector<KernelTrace> all;  // of the first shape of each
  llvm::DenseMap<Place, Convergence> convergence;
  // Functions, by where their body starts.
  llvm::DenseSet<clang::SourceLocation> unfinished;     // a trace through it was given up
  llvm::DenseSet<clang::SourceLocation> shape_unknown;  // for some kernel that reaches it
};

}  // namespace kernfit::analysis
