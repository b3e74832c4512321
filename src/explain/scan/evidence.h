#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "explain/scan/passage.h"

namespace kernfit::explain {

// A line that matched a row of data/log_messages.tsv, log_statements.tsv or log_facts.tsv.
struct Clue {
  llvm::StringRef kind;
  Quote quote;
  Captures captures;
  bool own_words = false;  // it is a statement, and no exact message
  bool fails = true;       // false for a statement that is not marked as an error

  // What a named group caught; empty if nothing.
  llvm::StringRef operator[](llvm::StringRef group) const {
    const auto found = captures.find(group);
    return found == captures.end() ? llvm::StringRef() : found->second;
  }
};

// All that is kept of a log, each list in the log's order. Its size is bounded whatever the log's.
struct Evidence {
  std::vector<Clue> messages;   // complaints, each a symptom of some cause
  std::vector<Clue> facts;      // versions, cards, and signs of a build system
  std::vector<Quote> commands;  // lines near a message that may be a compiler's command line
  bool flooded = false;         // some message came in more variations than were examined
};

}  // namespace kernfit::explain
