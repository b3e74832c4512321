#pragma once

// Include this only where a rule is named, and from no header.

#include "report/rule.h"

namespace kernfit::report {

enum class Rule : uint8_t {
  none,  // what a finding has if its maker forgot the rule
#define RULE(id, ...) id,
#include "rules/rules.def"
};

}  // namespace kernfit::report
