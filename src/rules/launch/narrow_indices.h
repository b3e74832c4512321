#pragma once

#include "rules/context.h"

namespace kernfit::rules {

// The 32-bit products in device code that can pass their type's limit. Use UnitIndex::get.
struct NarrowIndices {
  explicit NarrowIndices(const analysis::UnitIndex& unit);

  Findings against_intent;  // index-overflow: the code around them has 64 bits
  Findings others;          // unbounded-index
};

}  // namespace kernfit::rules
