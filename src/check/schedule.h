#pragma once

#include <optional>
#include <vector>

#include "rules/features/feature_facts.h"

namespace kernfit::check {

// Chooses the targets for which a file is parsed. One parse covers all targets that preprocess alike. Every
// demanded target is covered. The others only complete `supports`, so their parses share a budget. It is
// small unless a finding or a fix may have to name other targets than the build's.
// Serialised between processes by base/jobs/serial.h.
struct Schedule {
  catalog::TargetSet demanded;
  catalog::TargetSet accepted;                          // by the toolkit
  catalog::TargetSet open = catalog::TargetSet::all();  // not covered yet
  std::vector<catalog::TargetSet> conditions;
  bool examines_all = false;  // the large budget applies
  size_t project_bytes = 0;
  size_t optional_passes = 0;

  // What a file supports is unknown once a part of it is unread, so it then gets only demanded passes.
  std::optional<catalog::Target> next(const rules::FeatureFacts& known, bool read_in_full);

  // Whether the other rules should read this pass: nvcc builds it, or may for all that is known.
  bool is_wanted(catalog::Target target, const frontend::Parsed& parsed) const;

  void close(catalog::Target target, const frontend::PassFacts& facts);
};

}  // namespace kernfit::check
