#include "server/background.h"

#include <fcntl.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace kernfit::server {

Background::Background(llvm::function_ref<std::string()> work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) llvm::reportFatalUsageError("kernfit: no file descriptor is left");
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    llvm::raw_fd_ostream out(ends[1], /*shouldClose=*/false, /*unbuffered=*/true);
    out << work();
    _exit(out.has_error() ? 1 : 0);
  }
  pipe_ = ends[0];
  close(ends[1]);
}

Background::~Background() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  close(pipe_);
}

bool Background::collect() {
  std::array<char, 1 << 16> buffer;
  const ssize_t size = read(pipe_, buffer.data(), buffer.size());
  if (size > 0) bytes_.append(buffer.data(), size);
  return size == 0 || (size < 0 && errno != EINTR);
}

std::optional<std::string> Background::result() {
  int status = -1;
  if (process_ > 0) waitpid(std::exchange(process_, -1), &status, 0);
  return status == 0 ? std::optional(std::move(bytes_)) : std::nullopt;
}

}  // namespace kernfit::server
