#pragma once

#include <vector>

#include "builds/uses_flags.h"
#include "flags/traced.h"

namespace kernfit::builds::shell {

struct Node {
  enum class Kind {
    command,    // words
    sequence,   // children, one after the other
    pipeline,   // children
    and_then,   // one child, run if what came before it in the sequence succeeded
    or_else,    // one child, run if it failed
    negation,   // one child
    subshell,   // one child
    condition,  // the test, then the two sides
    for_each,   // words: the variable, then the items; one child
    loop,       // while or until: the test and the body
    selection,  // words: the subject; children: arms
    arm,        // words: the patterns; one child
    function,   // words: the name; one child
  };

  Kind kind = Kind::sequence;
  std::vector<Traced> words;  // as written, with their quotes
  std::vector<Node> children;
  bool silenced = false;  // its output goes to a file
};

struct Script {
  Node root;
  SyntaxError error;
};

// Parses the shell language, with bash's arrays and tests, in linear time.
Script parse(const Traced& text);

// The index just past the quotation or substitution that starts at `start`; npos if it is never closed.
size_t skip_nested(llvm::StringRef text, size_t start, int depth = 0);

// Where a node starts.
FileSpan origin_of(const Node& node);

}  // namespace kernfit::builds::shell
