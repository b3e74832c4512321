#pragma once

#include <vector>

#include "report/finding.h"

namespace kernfit::frontend {
struct Parsed;
}

namespace kernfit::rules {

// What in a unit would show that an edit has harmed it.
struct Audit {
  std::vector<report::Location> errors;
};

// Adds what one parse shows.
void audit(const frontend::Parsed& parsed, Audit& result);

}  // namespace kernfit::rules
