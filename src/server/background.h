#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <sys/types.h>

#include <optional>
#include <string>

namespace kernfit::server {

// A forked process that answers one question at a time, for which the caller need not wait. A crash costs
// only that process, the memory that it used goes with it, and to drop it is to kill it, with the workers
// that it has started.
class Background {
 public:
  // `answer` runs in that process, and ends it by returning nothing.
  explicit Background(llvm::function_ref<std::optional<std::string>(llvm::StringRef question)> answer);
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  // The answer to the question before must have been taken.
  void ask(llvm::StringRef question) const;

  // Readable when the answer is ready, or none will come.
  int descriptor() const { return socket_; }

  // Waits for the answer. Nothing if the process has ended.
  std::optional<std::string> answer() const;

 private:
  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace kernfit::server
