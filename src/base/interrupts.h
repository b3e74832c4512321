#pragma once

#include <csignal>

namespace kernfit::base {

// While it lives, the signals that ask the process to end have to wait. They take effect when it goes.
class HeldInterrupts {
 public:
  HeldInterrupts() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : kSignals) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  ~HeldInterrupts() { release(); }
  HeldInterrupts(const HeldInterrupts&) = delete;
  HeldInterrupts& operator=(const HeldInterrupts&) = delete;

  // For a forked child that is about to run another program.
  void release() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  // One that the process ignores, as under nohup, does not count.
  bool is_waiting() const {
    sigset_t pending;
    sigpending(&pending);
    for (const int signal : kSignals) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      if (sigismember(&pending, signal) && action.sa_handler != SIG_IGN) return true;
    }
    return false;
  }

 private:
  static constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};

  sigset_t before_{};
};

}  // namespace kernfit::base
