#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <map>

#include "flags/stated_ranges.h"
#include "numerics/expression.h"
#include "rules/precision/computations.h"

namespace kernfit::rules {

// Finds the ranges of values in one function, from their types, their definitions, the conditions and
// assertions around them, and the project's settings. Names play no part, except to look up those settings.
class InputAnalysis {
 public:
  // Costs a pass over the function, and then a bounded time for each question.
  InputAnalysis(const Body& body, llvm::ArrayRef<flags::StatedRange> stated);

  // What is known of a value where it stands.
  numerics::Input describe(const clang::Expr& value) const;

  // Whether a condition keeps `value`, where it stands, from exceeding `limit`.
  bool is_at_most(const clang::Expr& value, const clang::Expr& limit) const;

 private:
  class Query;

  // From `start` to the end of `scope`, `subject relation limit` holds, unless something assigns to either.
  struct Guard {
    const clang::Expr* subject = nullptr;
    clang::BinaryOperatorKind relation{};
    const clang::Expr* limit = nullptr;
    const clang::Stmt* scope = nullptr;
    const clang::Stmt* start = nullptr;
    bool on_magnitude = false;  // it is about fabs(subject)
    bool asserted = false;      // a build with NDEBUG does not check it
  };

  void add_guards(const clang::Expr* condition, bool truth, Guard where);
  std::vector<const Guard*> guards_of(const clang::Expr& value) const;
  bool still_holds(const Guard& guard, const clang::Expr& value) const;

  const Body& body_;
  llvm::ArrayRef<flags::StatedRange> stated_;
  std::multimap<llvm::FoldingSetNodeID, Guard> guards_;  // by subject
};

// Whether evaluating it once more or once less changes nothing.
bool is_repeatable(const clang::Expr& expr, const frontend::Parsed& parsed);

}  // namespace kernfit::rules
