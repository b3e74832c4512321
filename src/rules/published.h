#pragma once

#include <set>
#include <string>
#include <utility>

#include "report/rule.h"

namespace kernfit::rules {

// The facts that rules have published about one unit, as bytes. Equal facts of two parses count once.
using PublishedFacts = std::set<std::pair<report::Rule, std::string>>;

}  // namespace kernfit::rules
