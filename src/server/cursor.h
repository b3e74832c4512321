#pragma once

// What stands under the cursor, told from the text alone, so that it works in code that does not parse.

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>

#include "base/span.h"

namespace kernfit::server {

// With its qualifiers, as in "wmma::mma_sync". Empty if there is none.
base::Span name_at(llvm::StringRef text, size_t offset);

// From the kernel's name to the closing >>>.
std::optional<base::Span> launch_at(llvm::StringRef text, size_t offset);

struct InlinePtx {
  base::Span statement;
  std::string code;
};

std::optional<InlinePtx> inline_ptx_at(llvm::StringRef text, size_t offset);

}  // namespace kernfit::server
