#pragma once

#include "check/analyser.h"

namespace kernfit::check {

using Analyse = std::function<std::vector<Analysed>(const std::vector<flags::Unit>&, const base::FileStore&)>;

// Analyses units with the built-in model of PyTorch, even where their flags name its real headers. Those for
// which the model is not enough are analysed again with the real ones, if the flags or this machine have any.
// KERNFIT_HEADERS=builtin keeps to the model, and KERNFIT_HEADERS=installed to the real headers.
std::vector<Analysed> analyse_with_torch(std::vector<flags::Unit> units, const base::FileStore& store,
                                         const Analyse& analyse);

}  // namespace kernfit::check
