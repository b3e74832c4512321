#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builds/eval/variables.h"

namespace kernfit::builds::ide {

// Evaluates a Condition attribute. `expand` replaces the references in an operand, and `exists` answers
// Exists().
Truth evaluate_condition(const Traced& text, llvm::function_ref<Traced(const Traced&)> expand,
                         llvm::function_ref<bool(llvm::StringRef)> exists);

}  // namespace kernfit::builds::ide
