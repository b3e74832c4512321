// glibc's <math.h> declares each function once more for each of _Float32, _Float64x and their like, through
// macros that paste its name together. That is an eighth of all that nvcc includes in every file.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace clang {
class Preprocessor;
}

namespace kernfit::frontend {

// Makes the preprocessor pass over those declarations.
void leave_out_floatn_functions(clang::Preprocessor& preprocessor);

// Such as `sinf32` and `lgammaf64x_r`.
bool may_be_floatn_function(llvm::StringRef name);

}  // namespace kernfit::frontend
