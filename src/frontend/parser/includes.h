#pragma once

#include <llvm/ADT/StringMap.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/file_store.h"
#include "flags/unit.h"
#include "frontend/parser/directives.h"

namespace kernfit::frontend {

struct LeadingHeader {
  std::string name;  // the real path of a project's header; a library's as the project spells it
  bool of_library = false;
  size_t bytes = 0;  // with those of the headers that are first read through it
};

// What a file may include, directly or not, whichever way its conditions go.
struct Includes {
  std::vector<llvm::StringRef>
      project_files;  // real paths, the file's own too; they live as long as the scanner
  std::set<std::string>
      library_headers;  // as the project spells them; by its path if the project holds the library
  // Those of them that are not under an `#ifdef` of a macro that nothing seems to define.
  std::set<std::string> likely_headers;
  std::set<std::string> library_settings;  // as in Directives
  std::vector<std::string> guessed_dirs;   // to search last, for headers that the flags do not lead to
  // To read any first few of these, and then the file, is the same as to read the file. A file that begins
  // with "a.h", which begins with "common.h", has common.h and then a.h.
  std::vector<LeadingHeader> leading;
};

// Follows #include lines without preprocessing. Reads each file, and looks at each path, once.
class IncludeScanner {
 public:
  explicit IncludeScanner(base::FileStore store) : store_(std::move(store)) {}

  Includes scan(const std::string& file, const flags::CompileFlags& flags,
                const std::vector<std::string>& library_dirs);

 private:
  class Walk;
  using FilesByName = llvm::StringMap<std::vector<std::string>>;
  struct File {
    llvm::StringRef path;
    Directives directives;
    size_t bytes = 0;
  };
  struct Found {
    std::string path;  // real; empty if there is no such file
    bool is_link = false;
  };

  const File& read(const std::string& path);
  // `name` in the first of `dirs` that has it; null if none does.
  const Found* find(llvm::ArrayRef<std::string> dirs, const std::string& name);
  // Those among which a header that `file` lacks is sought. They do not depend on what else is checked.
  const FilesByName& files_around(const std::string& file);
  std::optional<std::string> guess_dir(const std::string& name, const std::string& includer,
                                       const std::string& file);

  base::FileStore store_;
  llvm::StringMap<FilesByName> projects_;       // by their top folder
  llvm::StringMap<const FilesByName*> around_;  // by the file that asks
  llvm::StringMap<File> files_;
  llvm::StringMap<Found> found_;
};

}  // namespace kernfit::frontend
