#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <sys/types.h>

#include <optional>
#include <string>

namespace kernfit::server {

// Work in a forked process, which the caller does not wait for. A crash costs only that work, the memory that
// it used goes with it, and to drop it is to kill it, with the workers that it has started.
class Background {
 public:
  explicit Background(llvm::function_ref<std::string()> work);
  ~Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;

  // Readable when there is something to collect.
  int descriptor() const { return pipe_; }

  // False while there is more to come.
  bool collect();

  // What the work returned; nothing if it died. Call it once, after `collect` has returned true.
  std::optional<std::string> result();

 private:
  pid_t process_ = -1;
  int pipe_ = -1;
  std::string bytes_;
};

}  // namespace kernfit::server
