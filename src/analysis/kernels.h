#pragma once

#include <llvm/ADT/SetVector.h>

#include "analysis/syntax.h"
#include "analysis/unit_index.h"

namespace kernfit::analysis {

// What the code of a kernel and of its callees holds.
struct Kernel {
  const clang::FunctionDecl* decl = nullptr;
  llvm::SetVector<const clang::FunctionDecl*> functions;
  llvm::SetVector<const clang::VarDecl*> shared;  // `extern` ones and OpenCL's __local parameters too
  bool synchronises = false;
  bool has_legacy_warp_operation = false;
  int dimensions = 1;  // of threadIdx that it reads
};

// Of the live code alone. `function` need not be a kernel.
Kernel summarise(const clang::FunctionDecl& function, const UnitIndex& unit);

// The kernels that are no templates, or are instances of one. Their dead code counts too, as finding it takes
// several times as long. Use UnitIndex::get.
struct Kernels {
  explicit Kernels(const UnitIndex& unit);

  std::vector<Kernel> all;
};

}  // namespace kernfit::analysis
