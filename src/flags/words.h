#pragma once

#include <vector>

#include "flags/traced.h"

namespace kernfit::flags {

// Records a literal part of a shell word. `is_assigned` says that it is in the value of NAME=VALUE.
void record_piece(const Traced& piece, char quote, bool is_assigned);

// Splits text into words and removes their quotes, as a POSIX shell does. Expands nothing.
std::vector<Traced> split_words(const Traced& text);

// Splits at the commas that are neither quoted nor escaped, as nvcc does with the value of a list option.
// Square brackets protect commas too where `brackets` is set.
std::vector<Traced> split_commas(const Traced& list, bool brackets = false);

}  // namespace kernfit::flags
