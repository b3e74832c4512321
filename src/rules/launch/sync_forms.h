#pragma once

#include "rules/context.h"

namespace kernfit::rules {

// Fixes that turn shuffles and votes, as calls or in inline PTX, into their _sync forms. Each is filed under
// the place at which feature-unavailable or removed-api reports it.
std::vector<std::pair<report::Location, report::Fix>> sync_form_fixes(const Context& context);

}  // namespace kernfit::rules
