#pragma once

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <vector>

#include "embedded/syntax.h"
#include "embedded/text.h"

namespace kernfit::embedded {

// How much of a program some text is. Joining two texts gives the later of their extents.
enum class Extent {
  whole,     // exactly what the kernel compiler gets
  presumed,  // looks complete, but other code may add to it
  fragment,  // parts of it are known to be missing or mixed up
};

// What is known of a host expression.
struct Value {
  enum class Kind { unknown, text, list, number, program };

  Kind kind = Kind::unknown;
  Text text;  // of a text; otherwise at most a hole, which says where the value was written
  Extent extent = Extent::whole;
  std::vector<Value> items;      // of a list
  size_t index = Syntax::kNone;  // a number's token, or which program it is

  size_t memory() const;
};

// Adds `more` to the text of `value`, which becomes a text.
void append(Value& value, const Value& more);
// A list's items with `separator` between them. Any other value stays as it is.
Value joined(const Value& value, const Value& separator = {.kind = Value::Kind::text});

// Whether `number` is the length of `text`, with or without its NUL.
bool is_length_of(const Token& number, const Text& text);

struct Variable {
  enum class Origin { declared, assigned, appended };

  Value value;
  Origin origin = Origin::declared;
  size_t scope_end = 0;             // the token up to which this value holds
  TokenRange expression;            // that it was last given or extended by
  size_t capacity = Syntax::kNone;  // the number in `char name[256]`
  bool may_change = false;          // in a call that it is passed to
  bool iterated = false;            // a list that is subscripted or looped over
};

// The values of names at one point of a walk through the file. A value that was set in a block which has
// ended may or may not hold, so it becomes unknown; text appended there becomes a hole.
class Variables {
 public:
  // Null for a name with no value at the token `at`, which must not lie before that of an earlier `set`.
  Variable* find(llvm::StringRef name, size_t at);
  Variable& set(llvm::StringRef name, Variable variable);

  // Every value that a name has had.
  const std::deque<Variable>& history() const { return history_; }

 private:
  std::deque<Variable> history_;
  llvm::StringMap<std::vector<Variable*>> current_;
};

}  // namespace kernfit::embedded
