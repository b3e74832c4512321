// What the code so far must have mentioned for a library's declaration to matter to it.
#pragma once

#include "frontend/lazy/nodes.h"

namespace kernfit::frontend::lazy {

// Whether one of its names is sought where it stands.
bool is_named(const Node& node, LibraryNames& names);

// A namespace or class around the declaration that nothing has named, or null.
Name unnamed_scope(const Node& node, LibraryNames& names);

// One of these must be mentioned anew before an overload or a specialization can be chosen: its own name, or
// the class of an operand that no code can have. Empty if nothing must.
llvm::SmallVector<Name, 2> unmet_operands(const Node& node, LibraryNames& names);

}  // namespace kernfit::frontend::lazy
