#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "explain/scan/excerpt.h"

namespace kernfit::explain {

// A complaint, from data/log_messages.tsv or log_statements.tsv.
struct Message : MatchedLine {
  enum Kind : uint16_t {
#define MESSAGE(id) id,
#define FACT(id)
#include "explain/scan/kinds.def"
    first_answer,  // the other kinds follow, by their rows in log_answers.tsv
  };
  // For the tables' cells. An unknown name is a bug in the table, and ends the program.
  static Kind kind_named(llvm::StringRef name);

  Kind kind{};
  bool is_free_text = false;  // it matched log_statements.tsv, and no exact message
  bool fails = true;          // false for free text that is not marked as an error
};

// A version, a card or a sign of a build system, from data/log_facts.tsv. Its group "value" is always set.
struct Fact : MatchedLine {
  enum Kind : uint16_t {
#define MESSAGE(id)
#define FACT(id) id,
#include "explain/scan/kinds.def"
  };
  static Kind kind_named(llvm::StringRef name);

  Kind kind{};
};

// All that is kept of a log, each list in the log's order. Its size is bounded whatever the log's.
struct Evidence {
  std::vector<Message> messages;
  std::vector<Fact> facts;
  std::vector<Quote> commands;  // lines near a message that may be a compiler's command line
  bool over_budget = false;     // some message came in more variations than were examined
};

}  // namespace kernfit::explain
