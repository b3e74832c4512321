#pragma once

#include "rules/precision/optimiser.h"
#include "rules/precision/sites.h"

namespace kernfit::rules {

// The sites that nobody asked for. Sites that share a variable are decided together. They are deliberate if
// any has double data, a cast to double, an accumulator, a split into two floats or a result that stays
// double. Otherwise they are accidental, unless the compiler computes them in float by itself.
std::vector<const Site*> accidental_sites(const Sites& sites, const Body& body, const Optimiser& optimiser);

}  // namespace kernfit::rules
