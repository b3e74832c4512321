#include "base/files.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/interrupts.h"

namespace kernfit::base {
namespace fs = llvm::sys::fs;
namespace {

constexpr mode_t kNewFileMode = 0666;

llvm::Error cannot(const char* action, llvm::StringRef path, llvm::StringRef cause) {
  return failure("{0}: cannot {1}: {2}", display_path(path), action, cause);
}

// They hold access control lists and security labels, among other things.
std::error_code copy_extended_attributes(const std::string& original, int descriptor) {
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(original.c_str(), names.data(), names.size()), 0));
  for (const char* name = names.c_str(); name < names.c_str() + names.size(); name += std::strlen(name) + 1) {
    const ssize_t size = getxattr(original.c_str(), name, value.data(), value.size());
    // The system labels a new file by itself, and need not let its owner do so.
    if ((size < 0 || fsetxattr(descriptor, name, value.data(), size, 0) != 0) &&
        !llvm::StringRef(name).starts_with("security."))
      return llvm::errnoAsErrorCode();
  }
  return {};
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
  if (const auto lost = copy_extended_attributes(original.str(), descriptor)) return lost;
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

// Writes the bytes beside `target`, ready to take its place.
std::error_code stage(const std::string& target, llvm::StringRef bytes, std::string& temporary) {
  // The folder stays out of the pattern: its name may hold a "%" too.
  llvm::SmallString<32> name;
  fs::createUniquePath("/.kernfit-%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
  temporary = (llvm::sys::path::parent_path(target) + name).str();
  return create(temporary, bytes, target);
}

}  // namespace

llvm::Expected<std::string> read_file(llvm::StringRef path, uint64_t max_bytes) {
  fs::file_status status;
  if (const std::error_code error = fs::status(path, status)) return cannot("read", path, error.message());
  if (!fs::is_regular_file(status)) return cannot("read", path, "not a regular file");
  if (status.getSize() > max_bytes)
    return cannot("read", path,
                  max_bytes >> 20 ? formatted("larger than the limit of {0} MiB", max_bytes >> 20)
                                  : formatted("larger than the limit of {0} KiB", max_bytes >> 10));
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer) return cannot("read", path, buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

bool is_read_only(llvm::StringRef path) {
  const auto permissions = fs::getPermissions(path);
  return permissions && (!(*permissions & fs::all_write) || !fs::can_write(path));
}

llvm::Error write_file(llvm::StringRef path, llvm::StringRef bytes) {
  return write_files({{path.str(), bytes.str()}});
}

// Whatever can fail for want of room or rights is done before any file changes.
llvm::Error write_files(llvm::ArrayRef<FileContent> files) {
  const HeldInterrupts held;
  std::vector<std::string> temporaries(files.size());
  const llvm::scope_exit clean_up([&] {
    for (const std::string& temporary : temporaries) unlink(temporary.c_str());
  });
  for (auto&& [file, temporary] : llvm::zip(files, temporaries)) {
    if (is_read_only(file.path)) return cannot("write", file.path, "the file is read-only");
    if (const auto error =
            file.bytes ? stage(real_path(file.path), *file.bytes, temporary) : std::error_code())
      return cannot("write", file.path, error.message());
  }
  std::vector<FileContent> replaced;
  for (const auto& [file, temporary] : llvm::zip(files, temporaries)) {
    const std::string target = real_path(file.path);
    FileContent before{target};
    if (&file != &files.back()) before.bytes = llvm::expectedToOptional(read_file(target));
    if (const auto error = file.bytes ? fs::rename(temporary, target) : fs::remove(target))
      return llvm::joinErrors(cannot("write", file.path, error.message()), write_files(replaced));
    replaced.push_back(std::move(before));
  }
  return llvm::Error::success();
}

uint64_t content_hash(llvm::StringRef bytes) { return llvm::xxh3_64bits(bytes); }

std::string user_directory(const char* variable, llvm::StringRef fallback) {
  llvm::SmallString<128> path(llvm::StringRef(std::getenv(variable)));
  // The specification has an empty or relative value ignored.
  if (!llvm::sys::path::is_absolute(path)) {
    if (!llvm::sys::path::home_directory(path)) return "";
    llvm::sys::path::append(path, fallback);
  }
  return (path + "/kernfit").str();
}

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

std::string relative_path(llvm::StringRef path) {
  if (!llvm::sys::path::is_absolute(path)) return path.str();
  return std::filesystem::path(path.str()).lexically_relative(absolute_path(".")).native();
}

std::string display_path(llvm::StringRef path) {
  return llvm::join(llvm::split(relative_path(path), '\n'), "\\n");
}

bool is_within(llvm::StringRef path, llvm::StringRef directory) {
  return path.consume_front(directory.rtrim('/')) && (path.empty() || path.front() == '/');
}

}  // namespace kernfit::base
