#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <string>

#include "run/observations.h"

namespace kernfit::run {

struct Settings {
  bool fills = true;
  std::string cupti;  // the library to use; empty to find one
};

// The private folder of one run, with the injected library and the journals. It is removed with the object.
class Directory {
 public:
  Directory() = default;
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory();

  // Returns what to add to the program's environment. Another tool that is injected already is left in place.
  llvm::Expected<std::map<std::string, std::string>> prepare(const Settings& settings);

  // What the journals say. The paths of saved images in it last as long as the directory.
  Observations collect() const;

 private:
  std::string folder_;
  std::string other_tool_;
};

}  // namespace kernfit::run
