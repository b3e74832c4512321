#pragma once

#include "check/filter.h"
#include "check/pipeline.h"
#include "check/repair.h"
#include "report/report.h"

namespace kernfit::check {

// One project under analysis: its pipeline, its fix loop, and the latest results. It prints nothing, and
// writes only where it is told to.
class Session {
 public:
  Session(builds::BuildQuery query, Filter filter, AnalysisOptions options);

  // Brings the results up to date with these files. Units whose inputs are unchanged come from the cache.
  llvm::Error analyse(const base::FileStore& store = {});

  // The rest need a successful `analyse`.

  const Snapshot& snapshot() const { return snapshot_; }

  // Makes the fixes up to `limit` in memory. The session's own results stay as they are.
  llvm::Expected<Repair> repair(report::Safety limit);

  // Writes a repair to disk, and takes its results.
  llvm::Error write(Repair repair);

  // The findings that the user wants to see, with the summary. Writes the baseline if the filter says so.
  llvm::Expected<report::Report> report();

 private:
  Filter filter_;
  Pipeline pipeline_;
  Snapshot snapshot_;
  Repair written_;  // for the fixes that it took back
};

}  // namespace kernfit::check
