// The bodies of library templates are not read, as that would take nearly as long as nvcc's compile. Yet some
// errors arise only inside them, such as that of thrust::sort on a type without operator<. So what the common
// templates require of their arguments is tested here, and a file that fails is parsed again with the bodies
// (sharing/parse_needs.h). The verdict is that parse's: a wrong suspicion costs only time.
#pragma once

#include "frontend/parser/parsed.h"

namespace clang {
class Sema;
}

namespace kernfit::frontend {

bool may_misuse_library(const Parsed& parsed, clang::Sema& sema);

}  // namespace kernfit::frontend
