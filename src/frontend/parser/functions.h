#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// Where a function can run, by its specifiers.
Function classify(const clang::FunctionDecl& function);

// Whether a place is in the body of a function, which must have one.
bool is_in_body(clang::SourceLocation at, const Function& function);

// Every function declared inside `declarations`, with a body or not, and the side that it runs on.
std::vector<Function> functions_within(llvm::ArrayRef<const clang::Decl*> declarations);

}  // namespace kernfit::frontend
