#pragma once

#include <optional>
#include <vector>

namespace clang {
class Expr;
class Stmt;
class ValueDecl;
}  // namespace clang

namespace kernfit::rules {

// A value of type double, reduced to where its parts come from.
struct DoubleTerm {
  enum class Kind {
    constant,
    widened,     // a float or half that was converted implicitly
    integer,     // likewise an integer
    variable,    // a local or parameter
    deliberate,  // double data, or a cast to double
    // Operations on `operands`:
    negate,
    add,  // or subtract
    multiply,
    divide,
    select,  // the two arms of ?:
    absolute,
    call,
  };

  Kind kind = Kind::deliberate;
  const clang::Expr* expr = nullptr;
  std::optional<double> value;             // of a constant, where known
  const clang::ValueDecl* decl = nullptr;  // of a variable or a named constant
  std::vector<DoubleTerm> operands;        // a constant keeps those that it was folded from

  bool is_operation() const { return kind >= Kind::negate; }
};

// How far the compiler goes in doing without double.
struct Optimiser {
  bool enabled = true;  // not under -G
  bool fast_math = false;
  bool blackwell = false;  // from sm_100 on nvcc uses a newer LLVM
};

// Whether the compiler computes `(float)term` in float, because that gives the same bits.
bool is_narrowed(const DoubleTerm& term, const Optimiser& optimiser);

// Whether it compares the two in float or as integers.
bool is_narrowed_comparison(const DoubleTerm& left, const DoubleTerm& right, const Optimiser& optimiser);

}  // namespace kernfit::rules
