#pragma once

#include "rules/precision/optimiser.h"
#include "rules/precision/sites.h"

namespace kernfit::rules {

enum class Intent {
  accidental,
  deliberate,
  no_floats,  // it has only integers and double scalars
  harmless,   // it cannot run, computes nothing, or the compiler makes it float by itself
};

// The intent of each site. Sites that share a variable are decided together. They are deliberate if any has
// double data, a cast to double, an accumulator, a split into two floats or a result that stays double.
std::vector<Intent> classify(const Sites& sites, const Body& body, const Optimiser& optimiser);

}  // namespace kernfit::rules
