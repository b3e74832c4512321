#pragma once

// While --verify tries fixes, the files on disk hold edits that nobody has accepted yet. A journal keeps
// their originals under $XDG_STATE_HOME/kernfit, so that they can be restored even after a power cut.

#include <llvm/Support/JSON.h>

#include "edits/draft.h"

namespace kernfit::edits {

struct Undone {
  std::vector<std::string> restored;
  std::vector<std::string> kept;  // someone else has changed them since
};

class Journal {
 public:
  static llvm::Expected<Journal> begin();
  Journal(Journal&& other) noexcept;
  ~Journal();

  // Brings the files from the state last written to this one, after noting what they held.
  llvm::Error write(const Drafts& drafts);

  // Each ends the journal, which otherwise stays for `undo`. The first keeps the files as they are.
  void finish();
  llvm::Expected<Undone> roll_back();

 private:
  Journal(std::string folder, int lock) : folder_(std::move(folder)), lock_(lock) {}

  std::string folder_;
  int lock_;  // held for as long as the run lives
  llvm::json::Object files_;
  Drafts written_;
};

// Whether a run that was cut off has left edits in this project.
bool is_interrupted(llvm::StringRef project);

// Takes back the edits of such runs.
llvm::Expected<Undone> undo(llvm::StringRef project);

}  // namespace kernfit::edits
