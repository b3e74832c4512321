#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/jobs/cache.h"
#include "base/jobs/inputs.h"
#include "catalog/platform.h"
#include "check/outcome.h"
#include "flags/unit.h"
#include "frontend/parser/libraries.h"
#include "frontend/sharing/preambles.h"

namespace kernfit::check {

struct AnalysisOptions {
  catalog::Platform platform;
  base::Cache cache;
  bool will_return = false;                                 // the same files will soon be analysed again
  unsigned width = 1;                                       // how many files at a time
  std::function<void(size_t done, size_t total)> progress;  // may be empty
  frontend::Preambles* preambles = nullptr;
};

// The files that may bear on those that are checked. It is called only if they are needed.
using ProjectFiles = std::function<std::vector<std::string>()>;

struct Analysed {
  Outcome outcome;
  std::set<std::string> files_read;  // of the project, the unit's own among them
  // For a file that was analysed only as part of another unit that includes it, that unit's index.
  // Its findings are there, and `outcome` has none.
  std::optional<size_t> includer;
  std::vector<frontend::ParseRecipe> parses;  // under `will_return` only
  bool left_out = false;  // that unit includes it only in a branch that is off, and it does not stand alone
};

// Analyses units: from the cache where nothing that they read has changed, and otherwise in workers.
class Analyser {
 public:
  explicit Analyser(AnalysisOptions options);

  // From now on, parses go on from these where they can, and results are not worth caching.
  void resume_from(frontend::Preambles& preambles);

  // One result for each unit.
  std::vector<Analysed> analyse(const std::vector<flags::Unit>& units, const base::FileStore& store,
                                const ProjectFiles& project_files) const;

 private:
  class Run;

  AnalysisOptions options_;
  frontend::Libraries libraries_;
};

}  // namespace kernfit::check
