#pragma once

#include <vector>

#include "numerics/expression.h"
#include "rules/precision/group.h"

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
};

// What to do with a subexpression of double parameters alone, such as 1.0 - beta.
enum class Uniforms { narrow, keep_double };

Lifted lift(const Group& group, const Sites& sites, const Body& body, Uniforms uniforms);

// A site whose reads of the group's variables have become their definitions.
struct Inlined {
  numerics::Expr expr;
  bool carried = false;  // it reads what an earlier iteration of a loop computed
};

// `roots` stands for lifted.roots, perhaps rewritten. Adds to `inputs` a choice for each variable that
// has several possible definitions. Nothing if the result would be too large.
std::optional<Inlined> inline_variables(size_t root, llvm::ArrayRef<numerics::Expr> roots,
                                        const Lifted& lifted, const Group& group, const Body& body,
                                        std::vector<numerics::Input>& inputs);

}  // namespace kernfit::rules
