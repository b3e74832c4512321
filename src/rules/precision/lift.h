#pragma once

#include <vector>

#include "numerics/expression.h"
#include "rules/precision/regions.h"

namespace kernfit::rules {

// The source of one node of a numerics::Expr.
struct Piece {
  const clang::Expr* core = nullptr;
  std::vector<unsigned> operands;  // their pieces
  bool retyped = false;            // it reads one of the group's variables, which become float
};

// A group's regions as the numerics see them. A node's origin is its index in `pieces`.
struct Lifted {
  std::vector<numerics::Expr> regions;
  std::vector<numerics::Input> inputs;
  std::vector<Piece> pieces;
};

// What to do with a subexpression of double parameters alone, such as 1.0 - beta.
enum class Uniforms { narrow, keep_double };

Lifted lift(const Group& group, const Body& body, Uniforms uniforms);

// A region whose reads of the group's variables have become their definitions.
struct Inlined {
  numerics::Expr expr;
  bool carried = false;  // it reads what an earlier turn of a loop computed
};

// `regions` stands for lifted.regions, perhaps rewritten. Adds to `inputs` a choice for each variable that
// has several possible definitions. Nothing if the result would be too large.
std::optional<Inlined> inline_variables(size_t region, llvm::ArrayRef<numerics::Expr> regions,
                                        const Lifted& lifted, const Group& group, const Body& body,
                                        std::vector<numerics::Input>& inputs);

}  // namespace kernfit::rules
