#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <string>

#include "embedded/kernels.h"
#include "embedded/values.h"

namespace kernfit::embedded {

// A variable as it is written: `source`, `ns::source`, `self.source`, `config->source`.
struct Name {
  std::string key;  // without namespaces, `self` and `this`
  size_t end = 0;   // the token after it
};

// A call of a macro that turns its arguments into a string.
struct Stringified {
  TokenRange arguments;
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

  Evaluator(const Syntax& syntax, const KernelLanguage& language) : syntax_(syntax), language_(language) {}

  const Syntax& syntax() const { return syntax_; }
  const KernelLanguage& kernel_language() const { return language_; }

  Value evaluate(TokenRange range);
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

  Value unknown(TokenRange range, Piece::Kind kind = Piece::Kind::unknown) const;
  Value sum(TokenRange range);
  Value term(TokenRange range);
  // Each of these moves `range.begin` past what it has read.
  Value primary(TokenRange& range);
  Value named(TokenRange& range);
  Value method(Value value, TokenRange& range);
  Value list(TokenRange range);
  Value call(llvm::StringRef function, size_t parenthesis);
  Value replaced(const Value& value, TokenRange pattern);

  const Syntax& syntax_;
  const KernelLanguage& language_;
  Variables variables_;
  llvm::StringMap<Macro> macros_;
  llvm::DenseMap<size_t, size_t> programs_;
  size_t memory_ = 0;
  int depth_ = 0;
};

}  // namespace kernfit::embedded
