#pragma once

#include <optional>
#include <string>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// The macro that makes builtin/legacy.h declare the name that this error is about. Nothing if it has no such
// name.
std::optional<std::string> legacy_macro_for(const Problem& problem, const Parsed& parsed);

}  // namespace kernfit::frontend
