#pragma once

#include "rules/context.h"

namespace kernfit::rules {

// The launches with a size that grows past its limit with its inputs. Use UnitIndex::get.
struct UnboundedSizes {
  explicit UnboundedSizes(const analysis::UnitIndex& unit);

  Findings half_capped;  // launch-too-large: of a grid's y and z, only one is kept to 65,535
  Findings others;       // unbounded-launch
};

}  // namespace kernfit::rules
