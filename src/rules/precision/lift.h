#pragma once

#include <vector>

#include "numerics/expression.h"
#include "rules/precision/group.h"
#include "rules/precision/inputs.h"

namespace kernfit::rules {

// The source of one node of a numerics::Expr.
struct Origin {
  const clang::Expr* core = nullptr;
  std::vector<unsigned> operands;  // their origins
  bool retyped = false;            // it reads one of the group's variables, which become float
};

// A group's sites as numerics expressions. A node's origin is its index in `origins`.
struct Lifted {
  std::vector<numerics::Expr> roots;
  std::vector<numerics::Input> inputs;
  std::vector<Origin> origins;
  bool is_configurable = false;  // another build may give one of its constants another value
};

struct LiftOptions {
  bool keeps_uniforms =
      false;                   // a subexpression of double parameters alone, such as 1.0 - beta, stays double
  bool opaque_floats = false;  // each float operand is one input, as it must be where it may also be a half
};

Lifted lift(const Group& group, const Sites& sites, const Body& body, const InputAnalysis& analysis,
            LiftOptions options);

// One of `roots`, which stand for lifted.roots and may be rewritten, with each read of the group's variables
// replaced by its definitions. Adds to `inputs` a choice for each read that has several. Nothing if the
// result would be too large, or a loop carries one of the variables.
std::optional<numerics::Expr> inline_variables(size_t root, llvm::ArrayRef<numerics::Expr> roots,
                                               const Lifted& lifted, const Group& group, const Body& body,
                                               std::vector<numerics::Input>& inputs);

}  // namespace kernfit::rules
