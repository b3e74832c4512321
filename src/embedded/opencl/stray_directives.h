#pragma once

#include "embedded/evaluator.h"
#include "embedded/programs.h"

namespace kernfit::embedded::opencl {

// The `#pragma OPENCL` lines of the host code itself, but for those in an #if that only an OpenCL compiler
// would enter. A file that defines a kernel outside strings is OpenCL C itself, and has none.
std::vector<StrayDirective> host_pragmas(const Syntax& syntax, llvm::ArrayRef<Stringified> calls);

// The directives among a stringifying macro's arguments that the kernel needs and never gets.
std::vector<StrayDirective> stringified_directives(const Syntax& syntax, llvm::ArrayRef<Stringified> calls);

}  // namespace kernfit::embedded::opencl
