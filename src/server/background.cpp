#include "server/background.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/ErrorHandling.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/jobs/serial.h"

namespace kernfit::server {
namespace {

void send_message(int socket, llvm::StringRef message) {
  const std::string bytes = base::to_bytes(message.str());
  for (llvm::StringRef rest = bytes; !rest.empty();) {
    const ssize_t sent =
        llvm::sys::RetryAfterSignal(-1, send, socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest = rest.drop_front(sent);
  }
}

std::optional<std::string> receive_bytes(int socket, size_t size) {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const ssize_t more = llvm::sys::RetryAfterSignal(-1, read, socket, bytes.data() + done, size - done);
    if (more <= 0) return std::nullopt;
    done += more;
  }
  return bytes;
}

std::optional<std::string> receive_message(int socket) {
  const auto size = receive_bytes(socket, sizeof(size_t));
  return size ? receive_bytes(socket, base::from_bytes<size_t>(*size)) : std::nullopt;
}

}  // namespace

Background::Background(llvm::function_ref<std::optional<std::string>(llvm::StringRef)> answer) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    llvm::reportFatalUsageError("kernfit: no file descriptor is left");
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    close(ends[0]);
    while (const auto question = receive_message(ends[1])) {
      const auto reply = answer(*question);
      if (!reply) break;
      send_message(ends[1], *reply);
    }
    _exit(0);
  }
  socket_ = ends[0];
  close(ends[1]);
}

Background::~Background() {
  if (process_ > 0) {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  close(socket_);
}

void Background::ask(llvm::StringRef question) const { send_message(socket_, question); }

std::optional<std::string> Background::answer() const { return receive_message(socket_); }

}  // namespace kernfit::server
