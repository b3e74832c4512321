#pragma once

#include "catalog/load.h"
#include "check/pipeline.h"
#include "report/report.h"

namespace kernfit::check {

// A component is the CUDA files that one setting of targets applies to.
struct Component {
  const flags::BuildTargets& targets;
  std::set<std::string> sources;
  std::set<std::string> files;  // that its findings may lie in: the sources, their headers and its build file
  bool read_in_full = true;
};

std::vector<catalog::Image> images_of(const flags::BuildTargets& targets);

std::vector<Component> components_of(const Snapshot& snapshot);

struct CardVerdict {
  catalog::Load result;
  std::string why;  // for `none` the rule that says so; for `unknown` what is not known
};

CardVerdict verdict_for(const Component& component, const catalog::Gpu& card,
                        const catalog::Platform& platform, const Findings& findings);

// "runs", "runs through JIT", "fails: gpu-not-covered".
std::string to_string(const CardVerdict& verdict);

// Adds each component's verdict on each named card to the report's fields. Returns them as a table if there
// are several cards.
std::string card_table(const Snapshot& snapshot, const catalog::Platform& platform, report::Report& report);

}  // namespace kernfit::check
