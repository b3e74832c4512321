#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <array>
#include <map>
#include <vector>

#include "numerics/expression.h"

namespace kernfit::numerics {

// The relative error of one rounding to float. An ulp of x is between one and two times kRoundoff * |x|.
inline constexpr double kRoundoff = 0x1p-24;

// How the narrowed code will be compiled.
struct Arithmetic {
  Library library = Library::cuda;
  bool fast_math = false;  // subnormals become zero; division and many functions are approximate

  double ulps(Op op) const;
};

// An expression laid out flat, operands first. A subexpression that occurs twice is one step.
class Tape {
 public:
  struct Step {
    const Expr* node = nullptr;
    std::array<unsigned, 3> operands{};
    const Expr* user = nullptr;  // the first node that has it for an operand
    bool is_shared = false;      // it reaches the result along several paths
  };

  // The expression must outlive the tape.
  explicit Tape(const Expr& expr);

  llvm::ArrayRef<Step> steps() const { return steps_; }
  const Expr& expr() const { return *steps_.back().node; }

 private:
  using Shape = std::tuple<Op, bool, bool, Rounding, uint64_t, unsigned, std::array<unsigned, 3>>;

  unsigned record(const Expr& expr, const Expr* user, std::map<Shape, unsigned>& known);

  std::vector<Step> steps_;
};

// One value for each input.
using Point = std::vector<double>;

struct Values {
  double written = 0;
  double narrowed = 0;  // with functions that round correctly
};

// The value of each step at a point.
std::vector<Values> evaluate(const Tape& tape, const Point& point, const Arithmetic& arithmetic);

}  // namespace kernfit::numerics
