#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/finding.h"

namespace kernfit::frontend {
struct Parsed;
}

namespace kernfit::rules {

struct Spot {
  std::string file;
  size_t offset = 0;
  // Where the cast around it begins. A fix that wrote that cast, as in `(float)(2.0f * M_PI)`, only copied
  // the text inside.
  std::optional<size_t> cast;
};

// What in a unit would show that an edit has harmed it.
struct Audit {
  std::vector<report::Location> errors;
  // Where a float is widened to double, or a real number is cast to an integer or half type. A fix that wrote
  // one of these does not suit this unit's types: `0.1f` beside a double, `T(0.5)` for an int.
  std::vector<Spot> misfits;
};

// Adds what one parse shows. Costs a pass over its device functions.
void audit(const frontend::Parsed& parsed, Audit& result);

}  // namespace kernfit::rules
