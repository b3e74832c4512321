#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// Every function declared inside `declarations`, with a body or not, and the side that it runs on.
std::vector<Function> functions_within(llvm::ArrayRef<const clang::Decl*> declarations);

}  // namespace kernfit::frontend
