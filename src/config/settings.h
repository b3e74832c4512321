#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <map>
#include <string>
#include <vector>

#include "base/file_store.h"

namespace kernfit::config {

// What a kernfit.toml, or [tool.kernfit] in a pyproject.toml, says. Most keys are the name of an option.
struct Settings {
  struct Entry {
    // As they would be typed, but the paths of `baseline` and `build-dir` are absolute.
    std::vector<std::string> values;
    unsigned line = 0;
    std::map<std::string, std::vector<std::string>> table;  // in place of `values`, for a key that takes one
  };

  std::string file;  // absolute; empty if there is none
  std::map<std::string, Entry> entries;

  std::vector<std::string> values(const std::string& key) const;
  llvm::StringRef directory() const;
};

// The nearest settings at or above the deepest folder that holds all these paths; empty if there are none. In
// one folder, kernfit.toml comes first. A pyproject.toml counts only if it has settings for kernfit.
std::string find_settings(llvm::ArrayRef<std::string> paths, const base::FileStore& store = {});

// Whether a file of this name may hold settings.
bool is_settings_file(llvm::StringRef path);

// The error gives the file, the line and, for an unknown key, the one that may have been meant.
llvm::Expected<Settings> read_settings(const std::string& file, const base::FileStore& store = {});
llvm::Expected<Settings> parse_settings(llvm::StringRef text, const std::string& file);

// The file's `flags`, with paths taken from its folder, followed by those `given` on the command line.
// Targets among the latter replace the file's.
std::vector<std::string> compiler_flags(const Settings& settings, llvm::ArrayRef<std::string> given);

}  // namespace kernfit::config
