#pragma once

#include <optional>

#include "analysis/splice.h"
#include "rules/precision/float_type.h"
#include "rules/precision/lift.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The smallest changes to the source that make it compute `roots`, which stand for lifted.roots, in
// float. Nothing if a change falls inside a shared macro, or would drop a comment.
std::optional<Splices> spell(llvm::ArrayRef<numerics::Expr> roots, const Lifted& lifted, const Group& group,
                             const Body& body, const FloatType& precision);

}  // namespace kernfit::rules
