#pragma once

// Whether a project builds is settled as far as it can be without nvcc, which takes most of a build's time,
// and without the project's scripts. The build files are read into the commands that they would run. The
// installed compiler gets the host files, at -O0. Each CUDA file is preprocessed, and is then stood in for by
// an object that has only its symbols, as its parse found them. The real linker gets those objects. Where a
// command fails, it is run again with each remedy that its errors suggest.

#include "builds/builds.h"
#include "check/trial/runner.h"
#include "report/finding.h"

namespace kernfit::check {

struct Snapshot;

class TrialBuild {
 public:
  explicit TrialBuild(unsigned width) : width_(width) {}

  // The findings of build-fails and build-unchecked, apart from those that `known` ones explain. Nothing is
  // run again that has run on the same text.
  std::vector<report::Finding> run(builds::BuildQuery query, const Snapshot& snapshot,
                                   llvm::ArrayRef<report::Finding> known);

 private:
  unsigned width_;
  std::unique_ptr<trial::Runner> runner_;
};

}  // namespace kernfit::check
