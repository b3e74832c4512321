#pragma once

#include "explain/reason/diagnosis.h"

namespace kernfit::explain {

// An old PTX ISA asks for a higher target, and a second message says that a later one has it on this target.
bool is_matter_of_isa(const Clue& message, const Case& log);

// Whether ptxas was run by a program that compiles for the card that it finds, so that no flag sets the
// target.
bool is_from_jit(const Clue& message, const Case& log);

// Adds the cure for an instruction that such a program's card lacks.
Diagnosis for_jit(Diagnosis diagnosis, const Case& log);

// For an instruction that the catalog does not know.
Diagnosis of_uncatalogued(const Clue& message, const Case& log);

}  // namespace kernfit::explain
