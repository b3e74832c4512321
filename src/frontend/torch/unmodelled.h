#pragma once

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// Host code may use parts of PyTorch that the model lacks. Moves the errors that this can explain from
// `parsed.problems` to `parsed.unmodelled`, provided that all device code was read and instantiated in spite
// of them.
void forgive_unmodelled(Parsed& parsed);

// Whether errors are left that the model, or a guess at how PyTorch builds, may be to blame for.
bool exceeds_torch_model(const Parsed& parsed);

}  // namespace kernfit::frontend
