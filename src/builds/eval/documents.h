#pragma once

#include <llvm/ADT/StringMap.h>

#include <vector>

#include "builds/uses_flags.h"
#include "flags/document.h"

namespace kernfit::builds {

// The readers' only way to the disk. Reads each build file once.
class Documents {
 public:
  enum class Source { disk, memory };

  explicit Documents(base::FileStore store = {}, Source source = Source::disk)
      : store_(std::move(store)), on_disk_(source == Source::disk) {}

  // The error names the file and the cause.
  llvm::Expected<const Document*> open(llvm::StringRef path, Dialect dialect = Dialect::words);
  // Null if the file is absent or unreadable.
  const Document* find(llvm::StringRef path, Dialect dialect = Dialect::words);
  // Makes `bytes` the content of `path`, whatever the disk holds.
  void add(llvm::StringRef path, std::string bytes);

  const base::FileStore& store() const { return store_; }
  // Of all that have been read.
  std::vector<std::string> paths() const;

  bool exists(llvm::StringRef path) const;
  // Whether a path exists, or a bare name is on the PATH.
  bool has_program(llvm::StringRef name) const;
  bool is_directory(llvm::StringRef path) const;
  // The paths that an absolute shell pattern matches, sorted. A folder that exists stands for itself,
  // whatever its name holds.
  std::vector<std::string> glob(llvm::StringRef pattern) const;
  // The same, where the last part of the pattern may match in any folder below the others too.
  std::vector<std::string> glob_below(llvm::StringRef pattern) const;
  // glob_below if the pattern has a "**", and glob otherwise.
  std::vector<std::string> glob_with_double_star(llvm::StringRef pattern) const;

 private:
  std::vector<std::string> glob_in(llvm::StringRef folder, llvm::StringRef name) const;

  base::FileStore store_;
  bool on_disk_;
  llvm::StringMap<std::shared_ptr<Document>> by_path_;
  mutable llvm::StringMap<std::vector<std::string>> listings_;  // by folder
};

}  // namespace kernfit::builds
