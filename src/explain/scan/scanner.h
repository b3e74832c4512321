#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

#include <deque>
#include <string>
#include <variant>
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
  // A row of log_messages.tsv or log_facts.tsv.
  struct Row {
    std::variant<Message::Kind, Fact::Kind> kind;
    Pattern pattern;
    llvm::StringRef value;

    bool is(Fact::Kind fact) const { return kind == decltype(kind)(fact); }
    bool gives_facts() const { return std::holds_alternative<Fact::Kind>(kind) && !is(Fact::keyword); }
  };

  // How much of its budget a row has used in this log.
  struct Usage {
    size_t examined = 0;
    size_t kept = 0;
    size_t skip_until = 0;  // an offset in the whole log
    bool matched = false;
  };

  static llvm::ArrayRef<Row> rows();
  static const AnchorFinder& fresh_finder();
  void scan_to(size_t end);
  void examine(AnchorFinder::Hit hit);
  bool within_budget(AnchorFinder::Hit hit);
  void keep(size_t row, Message message);
  void keep(size_t row, Fact fact);
  void note_command(AnchorFinder::Hit hit);
  void copy_commands();
  void keep_commands();

  std::vector<Usage> usage_;
  AnchorFinder finder_;
  std::string buffer_;
  size_t scanned_ = 0;    // of the buffer
  size_t discarded_ = 0;  // bytes that came before the buffer
  llvm::DenseSet<uint64_t> wordings_;
  size_t read_to_ = 0;  // offset in the whole log of the end of the last line read as a statement
  bool in_tail_ = false;

  std::deque<AnchorFinder::Hit> command_hits_;  // the latest commands still in the buffer
  std::deque<Quote> recent_commands_;           // earlier ones, copied out of it but not yet cleaned
  unsigned last_command_line_ = 0;
  size_t copied_to_ = 0;  // offset in the whole log of the end of the last command copied
  size_t commands_wanted_ = 0;
  size_t command_bytes_ = 0;

  Evidence evidence_;
};

}  // namespace kernfit::explain
