#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/target.h"
#include "report/rule.h"

namespace kernfit::report {

struct Location {
  std::string file;     // absolute, or a name such as "<stdin>"; empty where there is no file
  unsigned line = 0;    // from 1; 0 for the file as a whole
  unsigned column = 0;  // as base::Position counts
  unsigned length = 0;  // of the bytes to underline

  auto operator<=>(const Location&) const = default;
};

struct Note {
  std::string text;
  Location where;  // shown with its own excerpt, if it has a line

  bool operator==(const Note&) const = default;
};

// Replaces `length` bytes at `offset`, both counted in the file as it lies on disk.
struct Edit {
  std::string file;
  size_t offset = 0;
  size_t length = 0;
  std::string text;
  uint64_t file_hash = 0;  // base::content_hash of the bytes that the offsets refer to
  // Where not 0, the bytes are the hard-coded length of a string, in decimal, and `text` is that number plus
  // `growth`. Such edits of different fixes never clash and are never merged: their growths add up.
  int growth = 0;
  bool creates = false;  // the file does not exist yet, and `text` is all of it

  auto operator<=>(const Edit&) const = default;
};

// What evidence a fix has, the strongest first.
enum class Safety {
  safe,      // the same bits, or a repair that provably keeps the meaning
  rounding,  // a proved bound, with no assumption that real data can break
  likely,    // right if `Fix::assumption` holds
  unsafe,    // can lose the answer
};

llvm::StringRef to_string(Safety safety);

// Shown as "fix (rounding, within 2 ulp): x * 0.7f". Its edits are applied together or not at all.
struct Fix {
  Safety safety = Safety::unsafe;
  std::string effect;       // how far results move, or why the fix is unsafe; may be empty
  std::string description;  // the new code, or what the fix does
  std::vector<Edit> edits;
  std::string assumption;  // of a `likely` fix; it follows "if": "inputs are between 1e-9 and 1e9"

  bool operator==(const Fix&) const = default;
};

// "fix (rounding, within 2 ulp): ", which the description follows.
std::string heading_of(const Fix& fix);

struct Finding {
  Rule rule{};
  std::string message;
  Location where;
  std::string label;  // stands beside the underline
  std::vector<Note> notes;
  std::optional<int> needs;              // the lowest capability that works
  std::vector<catalog::Target> targets;  // the build's targets that fail
  std::optional<Fix> fix;
  std::optional<Severity> severity;  // where it differs from the rule's own
  std::vector<std::string> cards;    // the named cards that fail, if it is about some and not about all
  std::vector<Location> also_at;     // further errors that this one stands for, and that are not shown
};

// Takes a finding's fix away, and says why in a note.
void withdraw_fix(Finding& finding, std::string why);

Severity severity_of(const Finding& finding);

}  // namespace kernfit::report
