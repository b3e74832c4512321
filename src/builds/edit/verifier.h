#pragma once

// An edit is chosen from the text around a target, which cannot show all that a build does with that text
// afterwards. So before a fix is offered, it is made in memory and the build files are read again.

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "builds/builds.h"

namespace kernfit::builds {

class EditVerifier {
 public:
  // Reads nothing yet. The files must not change while it is in use.
  EditVerifier(BuildQuery query, llvm::ArrayRef<std::string> build_files);
  ~EditVerifier();

  bool edits_a_build_file(const report::Fix& fix) const;

  // Takes away each fix to a build's targets that would not change them, or would leave them malformed or
  // unknown, and says so in a note. Reads the builds twice if all is well, and remembers its verdicts.
  void withdraw_failing_fixes(std::vector<report::Finding>& findings);

 private:
  using Edits = std::vector<report::Edit>;
  struct Snapshot;

  void judge(llvm::ArrayRef<Edits> fixes);
  llvm::StringRef fault_of(llvm::ArrayRef<Edits> fixes);

  BuildQuery query_;
  std::set<std::string> build_files_;
  std::unique_ptr<Snapshot> before_;
  std::map<Edits, llvm::StringRef> faults_;  // empty for a fix that works
  int readings_ = 0;
};

}  // namespace kernfit::builds
