#pragma once

// The rules that judge a build's targets against the toolkit, the driver and the cards. They read no source.

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <vector>

#include "catalog/platform.h"
#include "flags/unit.h"
#include "report/finding.h"

namespace kernfit::rules {

struct AnalysedUnit {
  const flags::Unit& unit;
  const std::optional<std::vector<catalog::Target>>& supports;  // the targets that its code works on
};

// Adds the findings of these rules, one for each setting however many files share it. Among the findings
// that are there already, gives those that blame a target the edit to the build file that cures them.
void check_targets(llvm::ArrayRef<AnalysedUnit> units, const catalog::Platform& platform,
                   std::vector<report::Finding>& findings);

}  // namespace kernfit::rules
