#pragma once

#include <llvm/ADT/StringRef.h>

namespace kernfit::explain {

// How to get a built-in function that plain OpenCL C 1.2 lacks; empty for any other name.
llvm::StringRef cure_for_builtin(llvm::StringRef name);

}  // namespace kernfit::explain
