#pragma once

#include <optional>
#include <string>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// The macro that makes builtin/legacy.h declare the name that this error is about. Nothing if it has no such
// name.
std::optional<std::string> legacy_macro_for(const Problem& problem, const Parsed& parsed);

// Code for Windows may define a name of POSIX, such as ssize_t, which this machine's C library has too. If
// the error is such a clash, the macro that gives the project's own another name.
std::optional<std::string> macro_for_posix_port(const Problem& problem, const Parsed& parsed);

}  // namespace kernfit::frontend
