#pragma once

// Works out from the text around a target how a second one is joined to it.

#include "flags/document.h"
#include "flags/unit.h"

namespace kernfit::flags {

// What goes between the entry at `range` and a new one after it, quotes included. Empty if no second entry
// can stand there, or if that cannot be told. `listed` is as for entry_site. Reads at most a few kilobytes.
std::string separator_for(Range range, Notation notation, bool listed);

// Whether a quotation that starts on its line is open at `range`.
bool is_quoted(Range range);

// Whether the CMake command around `range` takes any number of arguments. In another, such as a function of
// the project's own, one more or less would shift the rest.
bool is_in_list_command(Range range);

}  // namespace kernfit::flags
