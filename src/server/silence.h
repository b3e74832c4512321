#pragma once

#include <optional>

#include "server/text.h"

namespace kernfit::server {

// Adds the comment that silences a finding, in the language of its file, whose text this is. Nothing where
// no comment can stand.
std::optional<report::Fix> silencing_fix(const report::Finding& finding, const Text& text);

}  // namespace kernfit::server
