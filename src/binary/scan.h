#pragma once

// The way in: from files, folders and archives to binaries. Runs nothing and writes nothing.

#include "binary/contents.h"
#include "binary/input.h"
#include "binary/limits.h"

namespace kernfit::binary {

// Gets each binary that has device code or a problem, and each that the user named. Only one is in memory at
// a time. Whatever cannot be read becomes a binary with a problem, and the scan goes on.
using BinaryVisitor = llvm::function_ref<void(const Binary&)>;

// A file, or every file below a folder in the order of their names. Links to folders are not followed, and a
// file with several names is read once.
void scan_path(llvm::StringRef path, const Request& request, BinaryVisitor visit);

void scan_input(Input& input, llvm::StringRef name, const Request& request, UnpackBudget budget,
                BinaryVisitor visit);

}  // namespace kernfit::binary
