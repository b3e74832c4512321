#pragma once

#include "check/outcome.h"
#include "check/schedule.h"
#include "frontend/sharing/cuda_parser.h"

namespace kernfit::check {

// How far the analysis of a CUDA file has come. Each parse is made in a process of its own, so this passes
// through base/jobs/serial.h between them.
struct CudaProgress {
  std::optional<catalog::Target> target;  // of the next parse; absent once `outcome` is complete
  bool host_is_next = false;              // the next parse is nvcc's host pass, which comes last
  bool host_is_read = false;              // by a device pass that reads the same tokens
  Schedule schedule;
  rules::FeatureFacts features;
  Outcome outcome;
};

struct CudaUnit {
  const flags::Unit& unit;
  const frontend::CudaFile& file;
  const catalog::Platform& platform;
  bool examines_all_targets = false;  // see Schedule

  CudaProgress begin() const;
  frontend::Pass next_pass(const CudaProgress& progress) const;
  // Runs the rules over the parse for `next_pass`, or one that reads alike.
  void add(frontend::Parsed parsed, frontend::PassFacts facts, CudaProgress& progress) const;
};

// The toolkit whose names and targets count: the platform's, or else the newest.
catalog::Version toolkit_of(const catalog::Platform& platform);

}  // namespace kernfit::check
