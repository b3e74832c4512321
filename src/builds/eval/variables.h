#pragma once

// The variables of a build script. Where a condition cannot be decided, a reader runs each side of it as a
// branch, takes the branch's changes back, and then merges the changes of both sides.

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringMap.h>

#include <deque>
#include <map>
#include <optional>

#include "builds/eval/limits.h"
#include "builds/uses_flags.h"
#include "flags/traced.h"

namespace kernfit::builds {

// The outcome of a condition; absent if only a build can tell.
using Truth = std::optional<bool>;

Truth negated(Truth value);
Truth both(Truth a, Truth b);
Truth any(Truth a, Truth b);

class Variables {
 public:
  using Value = std::optional<Traced>;
  using Body = llvm::function_ref<void()>;
  // Either value is null where the variable is not defined.
  using Merge = llvm::function_ref<Traced(const Traced*, const Traced*)>;

  // The outermost scope, which shows through wherever an inner one has unset a name: CMake's cache.
  static constexpr size_t kGlobal = 0;

  size_t innermost() const { return scopes_.size() - 1; }
  void push_scope() { scopes_.emplace_back(); }
  void pop_scope() { scopes_.pop_back(); }

  // Null if not defined. Valid until the variable is next set.
  const Traced* find(llvm::StringRef name) const { return find(name, innermost()); }
  const Traced* find(llvm::StringRef name, size_t scope) const;
  Traced get(llvm::StringRef name) const;
  // A copy, to be set again later.
  Value saved(llvm::StringRef name) const;
  void set(llvm::StringRef name, Value value) { set(name, std::move(value), innermost()); }
  void set(llvm::StringRef name, Value value, size_t scope);
  // Costs the size of `more`, not of the value so far. `separator` goes between the two unless one is empty.
  void append(llvm::StringRef name, const Traced& more, llvm::StringRef separator);
  const llvm::StringMap<Value>& globals() const { return scopes_.front(); }

  // Runs `body`, and takes back what it did.
  void run_aside(Body body) { run_branch(body); }
  // Runs both sides of an undecided condition, and merges what they did.
  void run_either(Body first, Body second, Merge merge, Budget& budget);
  // For a branch that ends with the innermost scope: what it did there is neither taken back nor merged.
  void abandon_scope();
  // Merges by `either`.
  void run_either(Body first, Body second, FileSpan cause, llvm::StringRef separator, Budget& budget);

 private:
  // By scope and name.
  using Changes = std::map<std::pair<size_t, std::string>, Value>;

  Value& slot(llvm::StringRef name, size_t scope);
  Changes run_branch(Body body);

  std::deque<llvm::StringMap<Value>> scopes_{1};
  std::vector<Changes> undo_;
};

// A `break`, `continue` or `return` that has not reached the end of its loop or function yet. It is kept as a
// variable, so that it becomes doubtful like any other where only one side of a condition takes it.
namespace jumps {

void take(Variables& variables, llvm::StringRef keyword);
void land(Variables& variables, llvm::StringRef keyword);

// Whether the next statement is reached.
Truth goes_on(const Variables& variables);
// The undecided condition, if goes_on gives no answer.
FileSpan doubt(const Variables& variables);
// Clears the pending jump, for the branch in which the next statement is reached.
void assume_none(Variables& variables);

}  // namespace jumps

}  // namespace kernfit::builds
