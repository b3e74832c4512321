#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

#include "catalog/gpu.h"
#include "catalog/version.h"
#include "report/finding.h"
#include "run/journal.h"

namespace kernfit::run {

struct ModuleOffset {
  std::string module;  // empty if unknown
  uint64_t offset = 0;
};

// A Failure of the journal, in ordinary values.
struct FailedCall {
  Call call = Call::runtime_launch;
  int error = 0;
  uint64_t count = 0;
  uint64_t noticed = 0;
  std::string function;
  std::string error_text;
  std::string kernel;
  ModuleOffset stub;
  std::vector<ModuleOffset> frames;
  std::optional<Shape> shape;
  std::optional<KernelAttributes> attributes;
  report::Location python;  // the line that made the call; empty if it is not known
  std::string image;
  catalog::Gpu gpu;
  std::optional<catalog::Version> driver;  // the branch that came with the driver's CUDA version
};

// Over all processes of a run.
struct Observations {
  size_t processes = 0;  // that started CUDA
  uint64_t launches = 0;
  uint64_t filled = 0;
  std::vector<FailedCall> failures;
  std::vector<std::string> gaps;  // why something may have been missed
};

// Trusts nothing in `bytes`: a program with a wild pointer can write to its journal.
void add_journal(llvm::StringRef bytes, bool is_running, Observations& seen);

}  // namespace kernfit::run
