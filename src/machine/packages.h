#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>

namespace kernfit::machine {

// What the installed pkg-config prints for these packages and queries. Nothing if it is absent or fails, or
// if an argument is anything else.
std::optional<std::string> ask_pkg_config(llvm::ArrayRef<std::string> arguments);

}  // namespace kernfit::machine
