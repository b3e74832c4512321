#include "base/files.h"

#include <fcntl.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"

namespace kernfit::base {
namespace fs = llvm::sys::fs;
namespace {

constexpr mode_t kNewFileMode = 0666;

llvm::Error cannot(const char* action, llvm::StringRef path, llvm::StringRef cause) {
  return failure("{0}: cannot {1}: {2}", display_path(path), action, cause);
}

std::error_code fill(int descriptor, llvm::StringRef bytes, llvm::StringRef original) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  stream << bytes;
  stream.flush();
  const std::error_code error = stream.error();
  stream.clear_error();
  fs::file_status status;
  if (error || fs::status(original, status)) return error;
  // Only root may give a file away; for anyone else the file becomes theirs, as it does with an editor.
  static_cast<void>(fs::changeFileOwnership(descriptor, status.getUser(), status.getGroup()));
  if (fsync(descriptor) != 0) return llvm::errnoAsErrorCode();
  return fs::setPermissions(descriptor, status.permissions());
}

// The file gets its name only when it is whole, so that not even SIGKILL leaves a part of it behind. Some
// file systems, such as NFS, cannot do that.
bool create_unnamed_first(const std::string& path, llvm::StringRef bytes, llvm::StringRef original) {
  const std::string folder = llvm::sys::path::parent_path(path).str();
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (descriptor < 0) return false;
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  const bool created = !fill(descriptor, bytes, original) &&
                       linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  close(descriptor);
  return created;
}

// Makes a file with these bytes, and the owner and permissions of `original`.
std::error_code create(const std::string& path, llvm::StringRef bytes, llvm::StringRef original) {
  if (create_unnamed_first(path, bytes, original)) return {};
  const int descriptor = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (descriptor < 0) return llvm::errnoAsErrorCode();
  const std::error_code error = fill(descriptor, bytes, original);
  return close(descriptor) != 0 && !error ? llvm::errnoAsErrorCode() : error;
}

// While it lives, the signals that ask the process to end have to wait.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  ~Uninterrupted() { sigprocmask(SIG_SETMASK, &before_, nullptr); }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

llvm::Expected<std::string> read_file(llvm::StringRef path, uint64_t max_bytes) {
  fs::file_status status;
  if (const std::error_code error = fs::status(path, status)) return cannot("read", path, error.message());
  if (!fs::is_regular_file(status)) return cannot("read", path, "not a regular file");
  if (status.getSize() > max_bytes)
    return cannot("read", path, formatted("larger than the limit of {0} MiB", max_bytes >> 20));
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer) return cannot("read", path, buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

bool is_read_only(llvm::StringRef path) {
  const auto permissions = fs::getPermissions(path);
  return permissions && (!(*permissions & fs::all_write) || !fs::can_write(path));
}

llvm::Error write_file(llvm::StringRef path, llvm::StringRef bytes) {
  const std::string target = real_path(path);
  if (is_read_only(target)) return cannot("write", path, "the file is read-only");
  // The folder stays out of the pattern: its name may hold a "%" too.
  llvm::SmallString<32> name;
  fs::createUniquePath("/.kernfit-%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
  const std::string temporary = (llvm::sys::path::parent_path(target) + name).str();
  const Uninterrupted uninterrupted;
  std::error_code error = create(temporary, bytes, target);
  if (!error) error = fs::rename(temporary, target);
  if (!error) return llvm::Error::success();
  unlink(temporary.c_str());
  return cannot("write", path, error.message());
}

uint64_t content_hash(llvm::StringRef bytes) { return llvm::xxh3_64bits(bytes); }

std::string absolute_path(llvm::StringRef path, llvm::StringRef base) {
  llvm::SmallString<256> result;
  if (!path.starts_with("/")) {
    std::error_code ignored;
    if (!base.starts_with("/")) result = std::filesystem::current_path(ignored).native();
    llvm::sys::path::append(result, base);
    if (!result.ends_with("/")) result += '/';
  }
  result += path;
  llvm::sys::path::remove_dots(result, /*remove_dot_dot=*/true);
  return result.str().str();
}

std::string real_path(llvm::StringRef path) {
  llvm::SmallString<256> result;
  return fs::real_path(path, result) ? absolute_path(path) : result.str().str();
}

std::string display_path(llvm::StringRef path) {
  if (!llvm::sys::path::is_absolute(path)) return path.str();
  return std::filesystem::path(path.str()).lexically_relative(absolute_path(".")).native();
}

bool is_within(llvm::StringRef path, llvm::StringRef directory) {
  return path.consume_front(directory.rtrim('/')) && (path.empty() || path.front() == '/');
}

}  // namespace kernfit::base
