#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <cstdint>
#include <optional>
#include <string>

namespace kernfit::base {

// The largest source or build file that kernfit reads.
inline constexpr uint64_t kMaxTextBytes = 64 << 20;

// The bytes of a file. The error names the file and the cause.
llvm::Expected<std::string> read_file(llvm::StringRef path, uint64_t max_bytes = kMaxTextBytes);

// Also true for root, who may write anything: a file that was made read-only is meant to stay as it is.
bool is_read_only(llvm::StringRef path);

// Replaces a file's bytes in one step, or leaves it as it was. Writes through a symbolic link, and keeps
// the permissions, owner and extended attributes of a file that exists.
llvm::Error write_file(llvm::StringRef path, llvm::StringRef bytes);

// What a path is to hold; nothing for no file.
struct FileContent {
  std::string path;
  std::optional<std::string> bytes;
};

// Replaces, creates or removes all of these files, or none. Each is written as by `write_file`.
llvm::Error write_files(llvm::ArrayRef<FileContent> files);

// Identifies a file's content, to tell later whether it has changed.
uint64_t content_hash(llvm::StringRef bytes);

// $NAME/kernfit for a variable of the XDG specification, or else ~/FALLBACK/kernfit; empty with no home.
std::string user_directory(const char* variable, llvm::StringRef fallback);

// `path` without dots, taken from `base`, or from the working directory. Links are not followed.
std::string absolute_path(llvm::StringRef path, llvm::StringRef base = "");

// `path` with every link followed: the one name that findings and edits use for a file.
std::string real_path(llvm::StringRef path);

// An absolute path as seen from the working directory. Any other name, such as "<stdin>", stays as it is.
std::string relative_path(llvm::StringRef path);

// The same for messages: on one line, whatever the name holds.
std::string display_path(llvm::StringRef path);

// Whether `path` is `directory` or lies below it. Both are absolute.
bool is_within(llvm::StringRef path, llvm::StringRef directory);

}  // namespace kernfit::base
