#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "numerics/expression.h"

namespace kernfit::numerics {

// The rewrites that the code around an expression allows.
struct RewriteOptions {
  bool gpu_functions = true;  // sinpi and cospi, which a host's library may lack
  // A comparison may gain or lose its "or equal". Not so where the same code is also built for double.
  bool operators = true;
  bool directed_rounding = false;  // __double2float_ru and __double2float_rd
  bool avoid_pow = false;          // under fast math, where it fails for a negative base
};

// `expr` with each comparison against a constant turned so that it is exact in float: no float lies between
// 0.1 and the slightly larger 0.1f, so x > 0.1 is x >= 0.1f. Where the limit is not known, it is rounded up
// or down instead. Nodes keep their origins.
Expr with_directed_comparisons(Expr expr, llvm::ArrayRef<Input> inputs, const RewriteOptions& options);

// For an expression that is converted to an integer, perhaps after floor, ceil or trunc: the same with its
// last sum, product or multiply-add rounded the way that it is then cut. Nothing if it has none that reads a
// float.
std::optional<Expr> with_directed_arithmetic(Expr expr, llvm::ArrayRef<Input> inputs);

// If `roots` only copy and compare floats, the same with INFINITY for a constant such as 1e40, with which a
// search for the least value starts. `holds_float` tells that of an input.
std::optional<std::vector<Expr>> as_moves_of_floats(std::vector<Expr> roots,
                                                    llvm::function_ref<bool(const Expr&)> holds_float);

// `expr` with each `a < b ? a : b` as fmin(a, b), and so on. Such a comparison may flip without harm.
Expr with_extrema(Expr expr);

// `expr` with the forms that cancel or overflow in float replaced by equal ones that do not: log1p, expm1,
// erfc, hypot, sinpi, the logistic form of 1 + tanh, and products for small powers. A `copy` is left as it
// is.
Expr with_stable_forms(Expr expr, llvm::ArrayRef<Input> inputs, const RewriteOptions& options);

// `expr` times a factor, which goes to the front of a product and merges with a sign or a plain number there.
Expr scaled(double factor, Expr expr);

// `expr` with the constants of each product folded into one. That goes first if it shrinks the product and
// last if it enlarges it, so that no intermediate is larger than it must be.
Expr with_ordered_products(Expr expr, llvm::ArrayRef<Input> inputs);

// A sum as an fma. Its operand number `side` is the product.
Expr fused(const Expr& sum, size_t side);

// `expr` with its last sum as an fma, if a product in that could overflow while the sum does not. The
// compiler would fuse the two anyway, but only the call promises it.
Expr with_fused_sum(Expr expr);

}  // namespace kernfit::numerics
