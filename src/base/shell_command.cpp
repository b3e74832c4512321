#include "base/shell_command.h"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace kernfit::base {
namespace {

constexpr size_t kKeptBytes = 4096;
constexpr int kKeptLines = 15;

[[noreturn]] void become_shell(const std::string& command, int output) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  _exit(127);
}

// Waits briefly for output, and keeps its end.
void collect(int descriptor, std::string& output) {
  constexpr int kMilliseconds = 10;
  pollfd waiting{descriptor, POLLIN, 0};
  if (poll(&waiting, 1, kMilliseconds) <= 0) return;
  std::array<char, 1 << 16> buffer;
  output.append(buffer.data(), std::max<ssize_t>(read(descriptor, buffer.data(), buffer.size()), 0));
  output.erase(0, output.size() - std::min(output.size(), kKeptBytes));
}

std::string last_lines(llvm::StringRef text) {
  text = text.rtrim();
  size_t start = text.size();
  for (int line = 0; line < kKeptLines && start != llvm::StringRef::npos; ++line)
    start = text.rfind('\n', start);
  return text.substr(start + 1).str();
}

}  // namespace

llvm::Expected<CommandResult> run_shell_command(const std::string& command, std::chrono::seconds limit,
                                                const HeldInterrupts& interrupts) {
  using enum CommandResult::End;
  int pipe[2];
  const pid_t child = pipe2(pipe, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) return failure("cannot start the command: {0}", llvm::errnoAsErrorCode().message());
  if (child == 0) {
    interrupts.release();
    become_shell(command, pipe[1]);
  }
  setpgid(child, child);

  // The pipe's other end stays open here, so that waiting for output always takes its time.
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::string output;
  std::optional<CommandResult::End> end;
  while (!end) {
    collect(pipe[0], output);
    siginfo_t exit{};
    waitid(P_PID, child, &exit, WEXITED | WNOHANG | WNOWAIT);
    if (interrupts.is_waiting())
      end = interrupted;
    else if (exit.si_pid == child)
      end = exit.si_code == CLD_EXITED && exit.si_status == 0 ? passed : failed;
    else if (std::chrono::steady_clock::now() > deadline)
      end = timed_out;
  }
  kill(-child, SIGKILL);
  waitpid(child, nullptr, 0);
  collect(pipe[0], output);
  close(pipe[0]);
  close(pipe[1]);
  return CommandResult{*end, last_lines(output)};
}

std::string shell_word(llvm::StringRef text) {
  const auto is_plain = [](char c) { return llvm::isAlnum(c) || llvm::StringRef("_-+=.,/:@%").contains(c); };
  if (!text.empty() && llvm::all_of(text, is_plain)) return text.str();
  return "'" + llvm::join(llvm::split(text, '\''), "'\\''") + "'";
}

}  // namespace kernfit::base
