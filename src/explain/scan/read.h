#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

namespace kernfit::explain {

// Reads a file, or standard input for "-", to its end, and hands it on in pieces as UTF-8. A log that starts
// with the byte order mark of Windows PowerShell's `>` is UTF-16. A compressed log or an archive of logs is
// unpacked.
llvm::Error read_log(llvm::StringRef path, llvm::function_ref<void(llvm::StringRef)> take);

}  // namespace kernfit::explain
