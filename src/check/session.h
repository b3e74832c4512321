#pragma once

#include "check/filter.h"
#include "check/pipeline.h"
#include "check/repair.h"
#include "check/verify.h"
#include "report/report.h"

namespace kernfit::check {

// One project under analysis: its pipeline, its fix loop, and the latest results. It prints nothing, and
// writes only where it is told to.
class Session {
 public:
  Session(builds::BuildQuery query, Filter filter, AnalysisOptions options);

  // Has `repair` and `report` make a trial build too, unless its rule is not wanted.
  void allow_trial_build();

  // Brings the results up to date with these files. Units whose inputs are unchanged come from the cache.
  llvm::Error analyse(const base::FileStore& store = {});

  // The two halves of `analyse`. The first lists the units and leaves their results empty. The second may be
  // repeated for as long as only source files change.
  llvm::Error read_builds(const base::FileStore& store);
  void analyse_units(const base::FileStore& store);

  // See Analyser::resume_from.
  void resume_from(frontend::Preambles& preambles) { pipeline_.resume_from(preambles); }

  // The rest need a successful `analyse` or `read_builds`.

  // The CUDA and OpenCL files of the repository, other than those named, that may include this one.
  std::vector<std::string> includers_of(const std::string& file);

  const catalog::Platform& platform() const { return platform_; }
  const Snapshot& snapshot() const { return snapshot_; }

  // Makes the fixes up to `limit` in memory. The session's own results stay as they are.
  llvm::Expected<Repair> repair(report::Safety limit, const std::set<FindingId>* only = nullptr);

  // Writes a repair to disk, and takes its results.
  llvm::Error write(Repair repair);

  // Writes those of the fixes up to `limit` with which the user's command passes, and takes their results.
  llvm::Expected<Verified> write_verified(report::Safety limit, const Verification& verification);

  // Which fixes a report offers. To verify them takes time, so a caller asks for no more than it shows.
  struct Offer {
    bool exact = false;  // only what `repair` would do, which can cost the analysis of more files or targets
    llvm::StringRef only_in;  // one file's, if not empty
  };

  // The findings that the user wants to see, with the summary. Writes the baseline if the filter says so.
  llvm::Expected<report::Report> report(Offer offer);

 private:
  void adopt(Repair repair);

  catalog::Platform platform_;
  Filter filter_;
  Pipeline pipeline_;
  Snapshot snapshot_;
  Repair written_;  // for the fixes that it took back
};

}  // namespace kernfit::check
