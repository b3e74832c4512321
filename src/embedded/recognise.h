#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

#include "embedded/lexer.h"

// Tells cheaply which files are worth reading for OpenCL, and as what.
namespace kernfit::embedded {

// The language of a host file, by its name.
std::optional<Language> host_language(llvm::StringRef path);

// Whether a file holds OpenCL C, by its name.
bool is_kernel_file(llvm::StringRef path);

// Whether `read_host_file` could find anything. A few passes of memmem.
bool may_hold_opencl(llvm::StringRef text);

// Whether a .cl file is really host code, a literal or macro call that a C file #includes.
bool is_quoted_program(llvm::StringRef text);

}  // namespace kernfit::embedded
