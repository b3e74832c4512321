// The values of integers, as nvcc's optimiser knows them. That is more than the language's constant
// expressions: it sees through locals that never change, constant arguments and functions that only return a
// constant.
#pragma once

#include <llvm/ADT/APSInt.h>

#include <map>
#include <optional>

#include "analysis/body.h"

namespace kernfit::analysis {

// Variables whose values are given, such as the parameters in one call.
using Constants = std::map<const clang::VarDecl*, int64_t>;

// Evaluates expressions of one function, and remembers the values of its locals.
class IntegerEvaluator {
 public:
  // `optimised` is false under -G, which folds only what the language calls constant.
  IntegerEvaluator(const UnitIndex& unit, const clang::FunctionDecl& function, Constants given = {},
                   bool optimised = true)
      : unit_(unit), function_(function), given_(std::move(given)), optimised_(optimised) {}

  // Of an integer or a null pointer, where it is known.
  std::optional<int64_t> value_of(const clang::Expr* expr);

  // The value of a loop's condition before the first iteration.
  std::optional<int64_t> first_test(const clang::ForStmt& loop);

  // The parameters of `callee` that this call makes constant.
  Constants arguments_of(const clang::CallExpr& call, const clang::FunctionDecl& callee);

 private:
  using Value = std::optional<llvm::APSInt>;

  Value evaluate(const clang::Expr* expr);
  Value fold(const clang::Expr& expr);
  Value fold_logic(const clang::BinaryOperator& logic);
  Value fold_variable(const clang::VarDecl& variable);
  Value fold_call(const clang::CallExpr& call);

  const UnitIndex& unit_;
  const clang::FunctionDecl& function_;
  Constants given_;
  bool optimised_;
  int depth_ = 0;
  int calls_ = 0;  // how many calls are being evaluated around this function
  llvm::DenseMap<const clang::VarDecl*, Value> locals_;
};

inline std::optional<int64_t> integer_value(const clang::Expr& expr, const Body& body) {
  return IntegerEvaluator(body.unit(), body.function()).value_of(&expr);
}

}  // namespace kernfit::analysis
