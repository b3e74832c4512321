#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builds/make/makefile.h"

namespace kernfit::builds::make {

// Visits the recipe lines that make would run for every goal of a makefile, the default one first. While
// `visit` runs, the makefile's automatic and target-specific variables are set for that line.
void walk_goals(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit);

// The same for each CUDA file that a pattern rule could compile, as `make name` would.
void walk_cuda_patterns(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit);

// Visits the lines that make would run for the goals of its call, those of its built-in rules too, and tells
// `lacks` of each prerequisite that neither exists nor has a rule.
void walk_call(Makefile& makefile, llvm::function_ref<void(const RecipeLine&)> visit,
               llvm::function_ref<void(const std::string&)> lacks);

}  // namespace kernfit::builds::make
