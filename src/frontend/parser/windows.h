// Reading a Visual Studio project's files as Windows would.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace kernfit::frontend {

inline constexpr llvm::StringLiteral kWindowsIncludeDir = "/<kernfit>/windows";

// The built-in header that stands in for one of Windows's own in kWindowsIncludeDir; empty if there is none.
llvm::StringRef windows_header_text(llvm::StringRef path);

// The existing path that Windows takes this absolute one for, whatever its letter case and kind of slash.
// Otherwise the path itself. `listed` gets each folder that had to be searched.
std::string resolve_as_windows(llvm::StringRef path,
                               llvm::function_ref<void(const std::string&)> listed = nullptr);

}  // namespace kernfit::frontend
