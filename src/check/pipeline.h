#pragma once

#include <optional>
#include <set>

#include "check/analyser.h"
#include "check/sources.h"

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

  // Lists the files, reads the builds and analyses every unit.
  llvm::Expected<Snapshot> run(const base::FileStore& store);

  // Analyses some units again. `sources` are those that they belong to or lie beside.
  std::vector<Analysed> analyse(const std::vector<flags::Unit>& units, const Sources& sources,
                                const base::FileStore& store);

  // All findings, with those of the rules that judge the project as a whole. Unfiltered.
  Findings findings_of(const Snapshot& snapshot) const;

  // The CUDA units of the repository that were not named, and may include one of these files.
  std::vector<flags::Unit> other_includers(const Snapshot& snapshot, const std::set<std::string>& files);

 private:
  const std::vector<std::string>& files_around(const Sources& sources);

  builds::BuildQuery query_;
  base::IgnoreList excluded_;
  Analyser analyser_;
  std::optional<std::vector<std::string>> files_around_;
};

}  // namespace kernfit::check
