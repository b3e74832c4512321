// The values of integers, as nvcc's optimiser knows them. That is more than the language's constant
// expressions: it sees through locals that never change, constant arguments and functions that only return a
// constant.
#pragma once

#include <llvm/ADT/APSInt.h>

#include <functional>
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

  // For sizes in host code. It also follows assignments, members, helpers of several statements, and the
  // arguments of `call`, which are evaluated by `caller`.
  static IntegerEvaluator for_host(const UnitIndex& unit, const clang::FunctionDecl& function,
                                   const clang::CallExpr* call = nullptr, IntegerEvaluator* caller = nullptr);

  // Values to take for some expressions, here and in helpers: what a certain card would answer, for one.
  std::function<std::optional<int64_t>(const clang::Expr&)> assumed;

  // For host code: which way to take a condition that has no value. For that of a counted loop, true stands
  // for the last iteration and false for the first.
  std::function<std::optional<bool>(const clang::Expr& condition)> decide;

  // A value to take for a variable, member, element or call that has none.
  std::optional<int64_t> fallback;

  // The names that lead to a member: {"blockDim", "x"}.
  using Path = llvm::ArrayRef<llvm::StringRef>;

  // The function that an expression names or points to, if that is known.
  const clang::FunctionDecl* function_of(const clang::Expr* expr);

  // Of an integer or a null pointer, where it is known.
  std::optional<int64_t> value_of(const clang::Expr* expr, Path member = {});

  // The value of a loop's condition before the first iteration.
  std::optional<int64_t> first_test(const clang::ForStmt& loop);

  // The parameters of `callee` that this call makes constant.
  Constants arguments_of(const clang::CallExpr& call, const clang::FunctionDecl& callee);

 private:
  using Value = std::optional<llvm::APSInt>;

  Value evaluate(const clang::Expr* expr, Path member = {});
  Value fold_member(const clang::Expr& expr, Path member);
  std::optional<bool> side_of(const clang::Expr& condition);
  std::optional<bool> runs_before(const clang::Stmt& stmt, const clang::Stmt* use, const Body& body);
  std::optional<const clang::Expr*> last_write(const clang::Expr& use, const clang::VarDecl& variable,
                                               Path member, const Body& body);
  Value fold_counter(const clang::Expr& use, const clang::VarDecl& variable, const Body& body);
  Value fold_result(Path member);
  Value fold_last_write(const clang::Expr& use, const clang::VarDecl& variable, Path member);
  const clang::Expr* argument_for(const clang::VarDecl& variable) const;
  Value fold(const clang::Expr& expr);
  Value fold_logic(const clang::BinaryOperator& logic);
  Value fold_variable(const clang::VarDecl& variable);
  Value fold_call(const clang::CallExpr& call, Path member = {});

  const UnitIndex& unit_;
  const clang::FunctionDecl& function_;
  Constants given_;
  bool optimised_;
  bool is_for_host_ = false;
  const clang::CallExpr* call_ = nullptr;
  IntegerEvaluator* caller_ = nullptr;
  int fuel_ = 0;  // for host code, where values are not remembered
  int depth_ = 0;
  int calls_ = 0;  // how many calls are being evaluated around this function
  llvm::DenseMap<const clang::VarDecl*, Value> locals_;
};

inline std::optional<int64_t> integer_value(const clang::Expr& expr, const Body& body) {
  return IntegerEvaluator(body.unit(), body.function()).value_of(&expr);
}

}  // namespace kernfit::analysis
