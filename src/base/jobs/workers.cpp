#include "base/jobs/workers.h"

#include <fcntl.h>
#include <llvm/Support/raw_ostream.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/jobs/heap.h"

namespace kernfit::base {
namespace {

struct Running {
  size_t job;
  pid_t process;
  std::string result;
};

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
}

// Parsers and the walks over their trees recurse. Linux leaves at least 128 MiB free for the stack to grow
// into.
void raise_stack_limit() {
  constexpr rlim_t kStackBytes = 112 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::clamp(kStackBytes, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

llvm::Expected<std::string> result_of(Running ended) {
  int status = 0;
  while (waitpid(ended.process, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
    return failure("it passed the limit of {0} s of processor time", kMaxJobSeconds);
  if (WIFSIGNALED(status))
    return failure("it crashed or passed the limit of {0} GiB ({1})", kMaxJobBytes >> 30,
                   strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return failure("it stopped with status {0}", WEXITSTATUS(status));
  return std::move(ended.result);
}

// Reads an eventfd without blocking: zero if there is nothing to take.
eventfd_t take(int counter) {
  eventfd_t value = 0;
  return eventfd_read(counter, &value) == 0 ? value : 0;
}

}  // namespace

void become_worker() {
  lower_limit(RLIMIT_CPU, kMaxJobSeconds);
  lower_limit(RLIMIT_DATA, kMaxJobBytes);
  lower_limit(RLIMIT_CORE, 0);
  raise_stack_limit();
  // Clang's `#pragma clang __debug` and its crash messages must not reach the report.
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  start_own_heap();
}

bool ran_out_of_time(llvm::StringRef cause) { return cause.ends_with("processor time"); }

// The child processes of one call of `run`. All but the first take a slot from the shared semaphore.
class Workers::Pool {
 public:
  explicit Pool(const Workers& workers) : workers_(workers), is_owner_(getpid() == workers.owner_) {}

  bool is_idle() const { return running_.empty(); }
  bool take_slot() const { return is_idle() || take(workers_.spare_slots_) > 0; }

  // Gives the slot back if it fails.
  std::error_code start(size_t job, llvm::function_ref<std::string(size_t)> work) {
    std::array pipe{-1, -1};
    const pid_t child = pipe2(pipe.data(), O_CLOEXEC) < 0 ? -1 : fork();
    if (child == 0) work_and_exit(job, work, pipe[1]);
    const std::error_code error = child < 0 ? llvm::errnoAsErrorCode() : std::error_code();
    close(pipe[1]);
    if (error) {
      close(pipe[0]);
      give_slot_back();
    } else {
      running_.emplace(pipe[0], Running{job, child});
    }
    return error;
  }

  // Blocks until a job writes or ends, or a slot may be free.
  void wait(bool for_slot, llvm::function_ref<void(size_t, llvm::Expected<std::string>)> done) {
    std::vector<pollfd> watched{{for_slot ? workers_.spare_slots_ : -1, POLLIN},
                                {is_owner_ ? workers_.progress_ : -1, POLLIN}};
    for (const auto& [pipe, job] : running_) watched.push_back({pipe, POLLIN});
    poll(watched.data(), watched.size(), /*timeout=*/-1);
    if (watched[1].revents != 0) workers_.on_progress_(take(workers_.progress_));
    for (const pollfd& pipe : llvm::drop_begin(watched, 2)) {
      if (pipe.revents == 0 || read_more(pipe.fd)) continue;
      close(pipe.fd);
      Running ended = std::move(running_.extract(pipe.fd).mapped());
      give_slot_back();
      const size_t job = ended.job;
      done(job, result_of(std::move(ended)));
    }
  }

 private:
  [[noreturn]] void work_and_exit(size_t job, llvm::function_ref<std::string(size_t)> work, int pipe) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (is_owner_)
      become_worker();
    else
      start_own_heap();
    llvm::raw_fd_ostream out(pipe, /*shouldClose=*/false, /*unbuffered=*/true);
    out << work(job);
    _exit(out.has_error() ? 1 : 0);
  }

  bool read_more(int pipe) {
    std::array<char, 1 << 16> bytes;
    const ssize_t size = read(pipe, bytes.data(), bytes.size());
    if (size > 0) running_.at(pipe).result.append(bytes.data(), size);
    return size > 0 || (size < 0 && errno == EINTR);
  }

  void give_slot_back() const {
    if (!is_idle()) eventfd_write(workers_.spare_slots_, 1);
  }

  const Workers& workers_;
  bool is_owner_;
  std::map<int, Running> running_;  // by the pipe that brings the result
};

Workers::Workers(unsigned width, std::function<void(size_t)> on_progress)
    : spare_slots_(eventfd(std::max(width, 1U) - 1, EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC)),
      progress_(on_progress ? eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC) : -1),
      owner_(getpid()),
      on_progress_(std::move(on_progress)) {
  std::signal(SIGCHLD, SIG_DFL);  // if it is inherited as ignored, no status can be collected
}

Workers::~Workers() {
  close(spare_slots_);
  close(progress_);
}

void Workers::report_progress() const {
  if (getpid() != owner_)
    eventfd_write(progress_, 1);
  else if (on_progress_)
    on_progress_(1);
}

void Workers::run(size_t count, llvm::function_ref<std::string(size_t)> work,
                  llvm::function_ref<void(size_t, llvm::Expected<std::string>)> done) const {
  Pool pool(*this);
  for (size_t next = 0; next < count || !pool.is_idle();) {
    if (next == count || !pool.take_slot())
      pool.wait(/*for_slot=*/next < count, done);
    else if (const std::error_code error = pool.start(next, work); !error)
      ++next;
    else if (pool.is_idle())
      done(next++, failure("no process could be started for it ({0})", error.message()));
    else
      pool.wait(/*for_slot=*/false, done);
  }
}

}  // namespace kernfit::base
