#pragma once

#include <optional>
#include <vector>

#include "analysis/unit_index.h"
#include "catalog/platform.h"
#include "flags/unit.h"
#include "frontend/parser/parsed.h"
#include "report/finding.h"

namespace kernfit::frontend {
struct PassFacts;
}

namespace kernfit::rules {

// What a rule that reads an AST is given.
struct Context {
  const frontend::Parsed& parsed;
  const flags::Unit& unit;
  const catalog::Platform& platform;    // its toolkit is the installed one, unless the user named another
  std::optional<catalog::Target> pass;  // what __CUDA_ARCH__ stood for; absent for OpenCL
  const frontend::PassFacts* facts = nullptr;  // likewise
  analysis::UnitIndex index{parsed, unit.flags.relocatable};
};

using Findings = std::vector<report::Finding>;

}  // namespace kernfit::rules
