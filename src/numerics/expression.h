#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "numerics/range.h"

namespace kernfit::numerics {

// Every integer up to this size is a float.
inline constexpr double kWholeFloats = 0x1p24;

// A value that an expression reads and that is not known before it runs.
struct Input {
  enum class Kind { single, integer, wide };  // float, integer, double

  std::string name;  // as the source spells it
  Kind kind = Kind::single;
  Range range = Range::floats();  // by its type, its definition and the conditions around it
  std::optional<Range> stated;    // narrower than that, by an assertion or the project's settings
  std::optional<unsigned> below;  // another input that this one, which is not negative, never exceeds
  int growth = 0;                 // the power of an unbounded integer, such as an index, that it grows with
  bool extreme = false;           // it is computed with a constant such as 6.67e-11
  bool is_updated = false;        // the result is stored in its place
  bool repeatable = true;         // reading it twice is the same as reading it once
};

// How a double that is only compared with floats becomes one. Rounded in the right direction, it splits the
// floats just as it did. Likewise a sum or product that is then cut to an integer never crosses one.
enum class Rounding : char { nearest, up, down, toward_zero };

// A floating-point expression. It stands for two computations at once: as written, where the `wide` nodes
// are double, and narrowed, where every node is float.
struct Expr {
  Op op = Op::constant;
  bool wide = true;
  bool fused = false;  // the product inside an fma, which is not rounded
  double value = 0;    // of a constant; a constant subexpression is folded, in double, into one
  bool named = false;  // a constant that another build may set otherwise, so it must stay in the code
  Rounding rounding = Rounding::nearest;
  bool is_short = false;  // a conversion to an integer of at most 16 bits, which is undefined beyond them
  unsigned input = 0;
  std::optional<unsigned> origin;  // which piece of source this is; none for a node that a rewrite made
  std::vector<Expr> operands;
  std::vector<Expr> folded;  // for a constant that a rewrite folded, the one product that it stands for

  const Expr& operator[](size_t index) const { return operands[index]; }
  bool is(double literal) const { return op == Op::constant && !named && value == literal; }
};

inline Expr constant(double value) { return {.value = value}; }
inline Expr input(unsigned index, bool wide = false) {
  return {.op = Op::input, .wide = wide, .input = index};
}
inline Expr apply(Op op, std::vector<Expr> operands) { return {.op = op, .operands = std::move(operands)}; }

// Whether two expressions are the same formula, wherever they were written.
bool same(const Expr& first, const Expr& second);

// Whether `test` holds for the expression or any part of it.
bool contains(const Expr& expr, llvm::function_ref<bool(const Expr&)> test);

// The formula as C spells it, for messages.
std::string to_text(const Expr& expr, llvm::ArrayRef<Input> inputs);

// The power of an unbounded integer that the value grows with: 1 for `i * dt`, 0 for `i / n`.
int growth_of(const Expr& expr, llvm::ArrayRef<Input> inputs);
int growth_of(Op op, llvm::ArrayRef<int> operands);

// A factor such as 6.67e-11 or 6.02e23, which suggests that the data is as far from 1.
bool is_extreme(double constant);

// A constant such as 0.9999999 or 1.000293, whose meaning lies in digits that float mostly drops.
bool is_near_one(double constant);

// The number of nodes.
size_t size(const Expr& expr);

inline double to_float(double value) { return static_cast<float>(value); }
inline bool is_float(double value) { return to_float(value) == value; }
bool is_power_of_two(double value);

// Whether the operation only multiplies or divides by a power of two.
bool scales_by_power_of_two(const Expr& expr);

// The shortest text that reads back as this float: "0.1", "2.0", "1e-08".
std::string float_text(double value);
std::string double_text(double value);

}  // namespace kernfit::numerics
