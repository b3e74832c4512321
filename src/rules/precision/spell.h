#pragma once

#include <optional>

#include "analysis/splice.h"
#include "rules/precision/lift.h"
#include "rules/precision/precision.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The smallest changes to the source that make it compute `regions`, which stand for lifted.regions, in
// float. Nothing if a change falls inside a shared macro, or would drop a comment.
std::optional<Splices> spell(llvm::ArrayRef<numerics::Expr> regions, const Lifted& lifted, const Group& group,
                             const Body& body, const Precision& precision);

}  // namespace kernfit::rules
