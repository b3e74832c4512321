#pragma once

#include <string>

#include "analysis/splice.h"
#include "rules/precision/group.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The group's code as it will read after the splices: a line for each expression or declaration that changes.
std::string describe_change(const Group& group, const Splices& splices, const Body& body);

}  // namespace kernfit::rules
