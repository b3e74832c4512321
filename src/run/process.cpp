#include "run/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "base/error.h"

namespace kernfit::run {
namespace {

constexpr int kSignalStatusBase = 128;

// While it lives, signals wait to be collected and have no effect of their own. Those that stop a job are
// left alone: the terminal sends them to both processes.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigfillset(&held_);
    for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &mask_before_);
    child_action_before_ = std::signal(SIGCHLD, SIG_DFL);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;

  // The signal that ended the program must not end us before we have reported.
  ~BlockedSignals() {
    constexpr timespec kNoWait{};
    while (sigtimedwait(&held_, nullptr, &kNoWait) > 0) continue;
    release();
  }

  void release() const {
    std::signal(SIGCHLD, child_action_before_);
    sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
  }

  siginfo_t next() const {
    siginfo_t info{};
    while (sigwaitinfo(&held_, &info) < 0) continue;
    return info;
  }

 private:
  sigset_t held_{};
  sigset_t mask_before_{};
  sighandler_t child_action_before_ = SIG_DFL;
};

[[noreturn]] void exec_in_child(llvm::ArrayRef<std::string> command,
                                const std::map<std::string, std::string>& environment, int error_pipe) {
  for (const auto& [name, value] : environment)
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), /*replace=*/1);
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) < 0);
}

ExitStatus wait_for(pid_t child, const BlockedSignals& signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const siginfo_t info = signals.next();
    // The terminal has sent its signals to the program too, except the hang-up for a session's leader.
    const bool is_only_ours = info.si_code <= 0 || (info.si_signo == SIGHUP && getsid(0) == getpid());
    if (is_only_ours && info.si_signo != SIGCHLD && info.si_pid != child) kill(child, info.si_signo);
  }
  if (WIFSIGNALED(status)) return {kSignalStatusBase + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status)};
}

}  // namespace

llvm::Expected<ExitStatus> run_program(llvm::ArrayRef<std::string> command,
                                       const std::map<std::string, std::string>& environment) {
  const auto cannot_run = [&](int error) {
    return failure("{0}: cannot run: {1}", command.front(), std::generic_category().message(error));
  };
  int error_pipe[2];
  if (pipe2(error_pipe, O_CLOEXEC) != 0) return cannot_run(errno);
  const BlockedSignals signals;
  const pid_t child = fork();
  int error = child < 0 ? errno : 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals.release();
    exec_in_child(command, environment, error_pipe[1]);
  }
  close(error_pipe[1]);
  const bool started = child > 0 && read(error_pipe[0], &error, sizeof error) == 0;
  close(error_pipe[0]);
  const ExitStatus ending = child > 0 ? wait_for(child, signals) : ExitStatus();
  if (!started) return cannot_run(error);
  return ending;
}

void die_by(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(kSignalStatusBase + signal);
}

}  // namespace kernfit::run
