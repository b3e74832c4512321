#pragma once

// An edit is chosen from the text around a target, which cannot show all that a build does with that text
// afterwards. So before a fix is offered, it is made in memory and the build files are read again. It stands
// only if the finding is gone, no finding or error is new, no card is lost, and every command is the same
// apart from the flags that the fix is about. That must also hold under each of the build's switches, such as
// `make DEBUG=1`.

#include <map>
#include <memory>
#include <set>

#include "check/pipeline.h"

namespace kernfit::check {

class BuildVerifier {
 public:
  // Reads nothing yet. `query` has the snapshot's store.
  BuildVerifier(builds::BuildQuery query, const Snapshot& snapshot);
  ~BuildVerifier();

  bool edits_a_build_file(const report::Fix& fix) const;

  // Takes away each fix that fails, and says why in a note. Reads the builds once, and once more for each
  // fix of the build file that has the most. Remembers its verdicts.
  void withdraw_failing_fixes(Findings& findings);

 private:
  using Edits = std::vector<report::Edit>;
  using Faults = std::map<std::string, std::string>;  // by build file
  struct State;

  State read(const base::FileStore& store, bool varies_cmake) const;
  Faults faults_of(llvm::ArrayRef<const report::Finding*> findings);
  void judge(llvm::ArrayRef<const report::Finding*> findings);

  builds::BuildQuery query_;
  std::set<std::string> build_files_;
  std::map<std::string, std::optional<std::vector<catalog::Target>>> supported_;  // by source file
  std::set<std::pair<std::string, std::string>> tied_;       // source files that need the same targets
  std::map<std::string, std::set<std::string>> files_read_;  // by source file
  std::map<std::string, bool> needs_one_target_;             // by file read
  std::unique_ptr<State> before_;
  std::map<Edits, std::string> verdicts_;     // empty for a fix that works
  std::map<Edits, std::string> stale_words_;  // that still name a target which the fix drops
  int readings_ = 0;
};

}  // namespace kernfit::check
