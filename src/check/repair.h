#pragma once

#include <map>

#include "check/filter.h"
#include "check/pipeline.h"
#include "edits/draft.h"

namespace kernfit::check {

// Edits made in memory, and what is known about their result.
struct Repair {
  edits::Drafts drafts;
  Snapshot snapshot;  // of the project, as edited
  size_t fixed = 0;   // findings
  // Why a fix was taken back, by the rule and the original place of its finding.
  std::map<std::pair<report::Rule, report::Location>, std::string> refusals;

  // Takes the fix from each finding in the edited text whose fix was taken back, and says why.
  void explain_refusals(Findings& findings) const;
};

// Applies the fixes up to `limit`, analyses the units that read an edited file, takes back the fixes that
// harmed any of them, and repeats until no fix is left. Writes nothing. Usually costs one more analysis of
// the edited units.
llvm::Expected<Repair> repair(Pipeline& pipeline, const Filter& filter, Snapshot snapshot,
                              report::Safety limit);

}  // namespace kernfit::check
