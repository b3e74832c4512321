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
// A job is a sequence of tasks, such as one parse for each target, and each task has its own list of steps.
// The next task of a job is forked from the deepest process whose steps it still begins with.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/jobs/workers.h"

namespace kernfit::base {

struct Step {
  uint64_t id = 0;  // equal for equal steps
  size_t cost = 0;  // in bytes of source that would take as long to parse
  // Such steps come first in a list. A process is kept after the last of them even if only one job has it,
  // for that job's later tasks to fork from.
  bool checkpoint = false;
};

struct Task {
  size_t job = 0;
  std::vector<Step> steps;
  std::string state;  // what the job carries to its next task; once it has finished, its result
  bool finished = false;
};

struct Work {
  // Runs the steps from `begin` up to `end` in this process.
  llvm::function_ref<llvm::Error(const Task&, size_t begin, size_t end)> prepare;
  // Runs the task in a process of its own, in which the first `prepared` steps have run. Returns the next
  // task.
  llvm::function_ref<Task(const Task&, size_t prepared)> perform;
  // The task to run after a process died, in a shared step or in `perform`. It must not retry for ever.
  llvm::function_ref<Task(const Task&, bool in_shared_step, llvm::StringRef cause)> recover;
  // May change a later task of a job, which turns out to begin like no other.
  llvm::function_ref<void(Task&)> on_its_own = nullptr;
};

// Runs tasks until every job has finished. Returns the last task of each job, in any order.
std::vector<Task> run_tree(std::vector<Task> tasks, const Workers& workers, const Work& work);

}  // namespace kernfit::base
