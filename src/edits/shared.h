// One edit can serve several findings, when it changes a macro or the type of a variable.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "report/finding.h"

namespace kernfit::edits {

// A number for each finding. It is the same for those that a chain of shared edits links.
std::vector<unsigned> sets_sharing_edits(llvm::ArrayRef<report::Finding> findings);

// Withdraws the narrowing fixes of `shown` that would also change one of `all` that is not shown.
void withdraw_fixes_shared_with_hidden(llvm::ArrayRef<report::Finding> all,
                                       std::vector<report::Finding>& shown);

}  // namespace kernfit::edits
