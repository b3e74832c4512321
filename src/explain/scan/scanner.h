#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

#include <deque>
#include <string>
#include <vector>

#include "explain/scan/anchors.h"
#include "explain/scan/evidence.h"

namespace kernfit::explain {

// Turns a UTF-8 log, given in pieces of any size, into evidence. Time is linear and memory is bounded.
class Scanner {
 public:
  Scanner();

  void feed(llvm::StringRef bytes);
  Evidence finish() &&;

 private:
  enum class Role { message, fact, command, cue };

  // A row of the tables, which all scanners share.
  struct Watch {
    Role role;
    llvm::StringRef kind;
    Pattern pattern;
    llvm::StringRef value;
  };

  // What this log has spent on it.
  struct Account {
    size_t examined = 0;
    size_t kept = 0;
    size_t resting_until = 0;  // in the whole log
    bool matched = false;
  };

  static llvm::ArrayRef<Watch> watches();
  static const AnchorFinder& fresh_finder();
  void scan_to(size_t end);
  void examine(AnchorFinder::Hit hit);
  bool can_afford(AnchorFinder::Hit hit);
  void keep(size_t index, Clue clue);
  void note_command(AnchorFinder::Hit hit);
  void copy_commands();
  void keep_commands();

  std::vector<Account> accounts_;
  AnchorFinder finder_;
  std::string buffer_;
  size_t scanned_ = 0;    // of the buffer
  size_t discarded_ = 0;  // bytes that came before the buffer
  llvm::DenseSet<uint64_t> wordings_;
  size_t read_to_ = 0;  // in the whole log: the end of the last line read as a statement
  bool in_tail_ = false;

  std::deque<AnchorFinder::Hit> command_hits_;  // the latest commands still in the buffer
  std::deque<Quote> recent_commands_;           // and those before them, raw
  unsigned last_command_line_ = 0;
  size_t copied_to_ = 0;  // in the whole log
  size_t commands_wanted_ = 0;
  size_t command_bytes_ = 0;

  Evidence evidence_;
};

}  // namespace kernfit::explain
