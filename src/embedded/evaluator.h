#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <string>

#include "embedded/values.h"

namespace kernfit::embedded {

// A variable as it is written: `source`, `ns::source`, `self.source`, `config->source`.
struct Name {
  std::string key;  // without namespaces, `self` and `this`
  size_t end = 0;   // the token after it
};

// A call of a macro that turns its arguments into a string.
struct Stringified {
  Range arguments;
  bool takes_commas = false;
  bool plain = false;    // known to be just `#x`
  bool expands = false;  // may expand the host's macros first
};

// Works out the strings that expressions give, from literals, constants, stringifying macros, `+`, formats
// and joins. Whatever else an expression holds becomes a hole.
class Evaluator {
 public:
  // Bounds the copying, as `b = a + a; c = b + b; ...` doubles the text at each step.
  static constexpr size_t kMaxMemory = size_t{256} << 20;
  // Deeper expressions are unknown.
  static constexpr int kMaxDepth = 64;

  explicit Evaluator(const Syntax& syntax) : syntax_(syntax) {}

  Value evaluate(Range range);
  Name name_at(size_t index) const;
  std::optional<Stringified> stringified_at(size_t index) const;

  // Takes note of the function-like macro that the #define at `index` makes.
  void define_macro(size_t index);
  // Says that the call with this `(` gives a program.
  void define_program(size_t parenthesis, size_t program) { programs_[parenthesis] = program; }

  Variables& variables() { return variables_; }
  bool exhausted() const { return memory_ > kMaxMemory; }

 private:
  struct Macro {
    bool stringifies = false;
    bool variadic = false;
    bool plain = false;
    bool expands = false;
  };

  Value unknown(Range range, Piece::Kind kind = Piece::Kind::unknown) const;
  Value sum(Range range);
  Value term(Range range);
  // Each of these moves `range.begin` past what it has read.
  Value primary(Range& range);
  Value named(Range& range);
  Value method(Value value, Range& range);
  Value list(Range range);
  Value call(llvm::StringRef function, size_t parenthesis);
  Value replaced(const Value& value, Range pattern);

  const Syntax& syntax_;
  Variables variables_;
  llvm::StringMap<Macro> macros_;
  llvm::DenseMap<size_t, size_t> programs_;
  size_t memory_ = 0;
  int depth_ = 0;
};

}  // namespace kernfit::embedded
