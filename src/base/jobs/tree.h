// Jobs that begin alike do that beginning once.
//
// A job lists the steps that prepare a process for it, such as "parse these library headers", then "define
// these macros", then "parse common.cuh". The lists form a tree. A process takes a step that several jobs
// share, and forks for each way on from there, so they inherit its work without writing or reading any of it:
//
//   start ── libraries ─┬─ flags for sm_80 ── common.cuh ─┬─ a.cu
//                       │                                 └─ b.cu
//                       └─ flags for sm_90 ── common.cuh ─── ...
//
// A job may have several tasks, each with steps of its own. After a task it goes back up only as far as the
// last step that it still shares, and waits there for the others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/jobs/workers.h"

namespace kernfit::base {

struct Step {
  uint64_t id = 0;       // equal for equal steps
  size_t cost = 0;       // in bytes of source that would take as long to parse
  bool lasting = false;  // has a process of its own even for one job, for later tasks. These come first.
};

struct Task {
  size_t job = 0;
  std::vector<Step> steps;
  std::string state;  // what the job carries to its next task; once it has finished, its result
  bool finished = false;
};

struct Work {
  // Takes the steps from `begin` up to `end` in this process.
  llvm::function_ref<llvm::Error(const Task&, size_t begin, size_t end)> prepare;
  // Takes the task in a process of its own, where the first `prepared` steps have been taken.
  llvm::function_ref<Task(const Task&, size_t prepared)> perform;
  // What follows a task that was lost, either in steps that it shared or in `perform`. It must lead to an
  // end.
  llvm::function_ref<Task(const Task&, bool in_shared_step, llvm::StringRef cause)> recover;
};

// Takes tasks until every job has finished, and returns their last, in any order.
std::vector<Task> run_tree(std::vector<Task> tasks, const Workers& workers, const Work& work);

}  // namespace kernfit::base
