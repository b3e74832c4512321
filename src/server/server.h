#pragma once

#include "server/document.h"

namespace kernfit::server {

// Speaks the Language Server Protocol on standard input and output until the editor leaves. Returns the exit
// status that the protocol asks for: 0 after a request to shut down, else 1.
int serve(MakeSession make_session, llvm::StringRef version);

}  // namespace kernfit::server
