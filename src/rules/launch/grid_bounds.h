#pragma once

#include "analysis/launches.h"

namespace kernfit::rules {

// How large the grid and the block that run a device function can be, by the launches in sight.
struct GridBounds {
  int64_t blocks = 0;  // along x
  catalog::Dim3 block{};
};

// `loops_over_grid` says that the function reads gridDim.x, as code does that is meant for a small grid.
GridBounds grid_bounds_of(const clang::FunctionDecl& function, bool loops_over_grid,
                          const analysis::UnitIndex& unit);

}  // namespace kernfit::rules
