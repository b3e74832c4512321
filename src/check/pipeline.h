#pragma once

#include <optional>
#include <set>

#include "check/analyser.h"
#include "check/sources.h"
#include "check/trial/trial_build.h"

namespace kernfit::check {

using Findings = std::vector<report::Finding>;

// A project as one state of its files has it.
struct Snapshot {
  base::FileStore store;
  Sources sources;
  std::vector<Analysed> results;  // one for each of the units
};

// From the paths that the user named to findings. It can be run again and again, on any state of the files.
class Pipeline {
 public:
  // The query's files and store are ignored.
  Pipeline(builds::BuildQuery query, base::IgnoreList excluded, AnalysisOptions options);

  builds::BuildQuery query(const base::FileStore& store) const;

  void resume_from(frontend::Preambles& preambles) { analyser_.resume_from(preambles); }

  // Lists the files and reads the builds. The results are empty.
  llvm::Expected<Snapshot> read_builds(const base::FileStore& store);

  // Analyses some units. `sources` are those that they belong to or lie beside.
  std::vector<Analysed> analyse(const std::vector<flags::Unit>& units, const Sources& sources,
                                const base::FileStore& store);

  // All findings, with those of the rules that judge the project as a whole. Unfiltered.
  Findings findings_of(const Snapshot& snapshot) const;

  // From now on, `try_build` makes a trial build.
  void allow_trial_build() { trial_.emplace(width_); }
  bool tries_builds() const { return trial_.has_value(); }
  // Adds the findings of a trial build. It runs compilers, so it takes seconds.
  void try_build(const Snapshot& snapshot, Findings& findings);

  // The CUDA and OpenCL files of the repository that were not named, and may include one of these files.
  std::vector<std::string> other_includers(const Snapshot& snapshot, const std::set<std::string>& files);

  std::vector<flags::Unit> units_of(std::vector<std::string> files, const base::FileStore& store) const;

 private:
  const std::vector<std::string>& files_around(const Sources& sources);

  builds::BuildQuery query_;
  base::IgnoreList excluded_;
  unsigned width_;
  std::optional<TrialBuild> trial_;
  Analyser analyser_;
  std::optional<std::vector<std::string>> files_around_;
};

}  // namespace kernfit::check
