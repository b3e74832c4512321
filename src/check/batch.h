#pragma once

#include "check/analyser.h"
#include "frontend/sharing/cuda_parser.h"

namespace kernfit::check {

struct Job {
  const flags::Unit& unit;
  catalog::Platform platform;
  frontend::CudaFile file;            // OpenCL uses its flags and folders only
  std::string key;                    // all that the outcome depends on, apart from the content of files
  bool examines_all_targets = false;  // see Schedule
};

// What the cache keeps of a job.
struct Record {
  Analysed analysed;
  base::Inputs inputs;
  std::set<uint64_t> prelude_inputs;
};

struct BatchSetting {
  const AnalysisOptions& options;
  const base::FileStore& store;
  const ProjectFiles& project_files;
  const base::Workers& workers;
  const frontend::Preludes& preludes;
};

// Analyses jobs in workers, stores their records, and returns their results in order. The same workers put
// `to_precompile` in the cache.
std::vector<Analysed> run_batch(llvm::ArrayRef<const Job*> jobs,
                                llvm::ArrayRef<const frontend::Prelude*> to_precompile,
                                const BatchSetting& setting);

}  // namespace kernfit::check
