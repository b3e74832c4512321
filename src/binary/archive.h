#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "binary/input.h"
#include "binary/limits.h"

namespace kernfit::binary {

// Gets each regular file in an archive. The name is empty for the content of a plain compressed file. A
// member that cannot be read shows that in its error().
using MemberVisitor = llvm::function_ref<void(llvm::StringRef name, Input& member)>;

// A static library, Windows .lib or Debian package. Members of a seekable input are seekable.
llvm::Error read_ar(Input& input, MemberVisitor visit);

// A zip or tar archive or a compressed file, through libarchive. Members are streams. The error is for damage
// that hides the members after it.
llvm::Error read_archive(Input& input, UnpackBudget& budget, MemberVisitor visit);

}  // namespace kernfit::binary
