#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <memory>
#include <string>

#include "base/files.h"

namespace kernfit::base {

// The text of a project's files: what is on disk, unless an overlay stands in for it. An overlay is an
// editor's unsaved buffer, standard input, or a fix that is being tried. It may be for a file that does not
// exist yet. Copies share their overlays' text, so they are cheap. Nothing from the disk is kept.
class FileStore {
 public:
  // UTF-16 comes as UTF-8, and offsets refer to that. The error names the file and the cause.
  llvm::Expected<std::string> read(llvm::StringRef path, uint64_t max_bytes = kMaxTextBytes) const;
  // For a file whose faults are reported elsewhere, or do not matter.
  std::string read_or_empty(llvm::StringRef path) const;
  bool exists(llvm::StringRef path) const;

  // Null if there is none. It lives until it is replaced or removed.
  const std::string* overlay(llvm::StringRef path) const;
  void set_overlay(llvm::StringRef path, std::string text);
  void remove_overlay(llvm::StringRef path);
  const auto& overlays() const { return overlays_; }

 private:
  std::map<std::string, std::shared_ptr<const std::string>> overlays_;  // by real path
};

}  // namespace kernfit::base
