#pragma once

#include <map>

#include "check/filter.h"
#include "check/pipeline.h"
#include "edits/draft.h"

namespace kernfit::check {

// Names a finding, whatever has been edited around it: by its rule and its original place.
using FindingId = std::pair<report::Rule, report::Location>;

// Edits made in memory, and what is known about their result.
struct Repair {
  edits::Drafts drafts;
  Snapshot snapshot;                          // of the project, as edited
  Findings fixed;                             // in the order of their repair, each at its original place
  std::map<FindingId, std::string> refusals;  // why a fix was taken back

  // Takes the fix from each finding in the edited text whose fix was taken back, and says why.
  void explain_refusals(Findings& findings) const;
};

FindingId id_of(const report::Finding& original);

// Gives each narrowing fix the level that it has once the unnamed files that include its text are read too,
// or takes it away. Costs an analysis of those files, which is spent only on text that was named.
void consult_other_includers(Pipeline& pipeline, const Snapshot& snapshot, Findings& findings);

// Takes away the fixes that add a target on which the code fails. If any adds one, costs an analysis for it.
llvm::Error try_added_targets(Pipeline& pipeline, Filter& filter, const Snapshot& snapshot,
                              Findings& findings);

// Applies the fixes up to `limit`, or `only` those of these findings, analyses the units that read an edited
// file, takes back the fixes that harmed any of them, and repeats until no fix is left. Writes nothing.
// Usually costs one more analysis of the edited units.
llvm::Expected<Repair> repair(Pipeline& pipeline, Filter& filter, Snapshot snapshot, report::Safety limit,
                              const std::set<FindingId>* only = nullptr);

}  // namespace kernfit::check
