#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "builds/eval/reading.h"
#include "builds/uses_flags.h"
#include "catalog/platform.h"
#include "flags/document.h"
#include "flags/unit.h"

namespace kernfit::builds {

inline constexpr llvm::StringLiteral kDatabaseName = "compile_commands.json";
inline constexpr uint64_t kMaxDatabaseBytes = 512 << 20;

// One unit for each command of a compile database that compiles a wanted file as CUDA. `is_wanted` is given
// real paths. Targets are located at their entry of the database. The paths of one that was made in another
// place, such as a container, are mapped to the project around `roots`; if none can be, that is a finding.
llvm::Expected<std::vector<Unit>> read_database(const Document& database,
                                                llvm::function_ref<bool(llvm::StringRef)> is_wanted,
                                                llvm::ArrayRef<std::string> roots, Reading& reading);

}  // namespace kernfit::builds
