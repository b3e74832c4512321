#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Error.h>
#include <sys/types.h>

#include <functional>
#include <string>

namespace kernfit::base {

inline constexpr int kMaxJobSeconds = 300;
inline constexpr uint64_t kMaxJobBytes = uint64_t{4} << 30;

// Sets the limits above for this process and its children, silences them, and readies the heap for parsing.
void become_worker();

// Whether the cause of a job's death says that it passed kMaxJobSeconds.
bool ran_out_of_time(llvm::StringRef cause);

// Runs jobs in forked processes. A job sees all that its caller had in memory, and can change none of it. So
// a crash, or passing the limits above, loses one job only, and memory does not grow with their number.
// A job may run jobs of its own: `width` bounds the processes that are at work among all descendants.
class Workers {
 public:
  // `on_progress` runs in this process, and is told how many times `report_progress` has been called since.
  explicit Workers(unsigned width, std::function<void(size_t)> on_progress = nullptr);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Runs `work(0)` to `work(count - 1)`. `done` runs in the caller as each job ends, with the bytes that the
  // job returned or with how it died. The caller must have no other threads.
  void run(size_t count, llvm::function_ref<std::string(size_t)> work,
           llvm::function_ref<void(size_t, llvm::Expected<std::string>)> done) const;

  // May be called in any descendant process.
  void report_progress() const;

 private:
  class Pool;

  int spare_slots_;  // a semaphore; each process passes its own slot on to its first job
  int progress_;     // a counter
  pid_t owner_;
  std::function<void(size_t)> on_progress_;
};

}  // namespace kernfit::base
