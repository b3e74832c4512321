#pragma once

#include <optional>

#include "server/document.h"
#include "server/text.h"

namespace kernfit::server {

// The page of the rule whose finding is under the cursor, and which targets and cards can run the intrinsic,
// `asm` or launch there. Nothing for other code, which is left to the editor's C++ server.
std::optional<lsp::Hover> hover_at(const std::string& file, const Text& text, size_t offset,
                                   const Review& review, const catalog::Platform& platform);

}  // namespace kernfit::server
