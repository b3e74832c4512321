#pragma once

// Runs a check::Session in the test's own process. `arguments` are those of `kernfit check`, quoted as for a
// shell: paths, options that take a value, and compiler flags after `--`. The analysis forks its workers, so
// a test that uses these must start no thread.

#include <map>
#include <string>
#include <vector>

#include "report/finding.h"
#include "support/workspace.h"

namespace kernfit::test {

// Sets an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ~ScopedVariable();
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct Analysis {
  std::vector<report::Finding> findings;
  std::vector<std::string> places;  // each finding as "a.cu:2:6 rule"
  std::string text;                 // the report, as a terminal shows it
  size_t incomplete = 0;            // files that were not analysed in full
  std::vector<std::string> edited;  // by `fix`, relative to the folder
};

// `installed` falls back on the built-in headers, as the program does.
enum class Headers { installed, builtin };

Analysis analyse(const Workspace& folder, llvm::StringRef arguments = "",
                 Headers headers = Headers::installed);

// Writes the fixes up to `limit` into the folder, and returns what is left.
Analysis fix(const Workspace& folder, llvm::StringRef arguments = "",
             report::Safety limit = report::Safety::rounding, Headers headers = Headers::installed);

// The same for one file, a.cu. Both fail the test unless the code is analysed in full, so that silence cannot
// pass by accident.
Analysis analyse_snippet(llvm::StringRef code, llvm::StringRef arguments = "");
std::string fix_snippet(llvm::StringRef code, llvm::StringRef arguments = "",
                        report::Safety limit = report::Safety::rounding);

}  // namespace kernfit::test
