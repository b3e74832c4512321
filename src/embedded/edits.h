#pragma once

#include <optional>
#include <string>
#include <vector>

#include "embedded/programs.h"
#include "report/finding.h"

// Turns changes to a kernel's text into changes to the host file that holds it.
namespace kernfit::embedded {

// Edits the host file `source`, which `file` was read from, so that `text` changes as `edits` say. Touches
// only the bytes that differ, escapes as each literal needs, and grows hard-coded lengths. Nothing if that
// cannot be done safely, as where an edit touches a hole. The results have neither a file nor a hash.
std::optional<std::vector<report::Edit>> host_edits(llvm::StringRef source, const HostFile& file,
                                                    const Text& text, llvm::ArrayRef<report::Edit> edits);

// The edit of a program's `text` that makes `directive`, of one line or several, its first code.
report::Edit prepend_directive(llvm::StringRef text, llvm::StringRef directive);

}  // namespace kernfit::embedded
