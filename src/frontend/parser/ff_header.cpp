#include "frontend/parser/ff_header.h"

#include "resources/public_headers.h"

namespace kernfit::frontend {

llvm::StringRef ff_header() { return resources::public_headers().text("ff.h"); }

}  // namespace kernfit::frontend
