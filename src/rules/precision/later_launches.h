// Which kernels may read what another has left in an array.
#pragma once

#include "analysis/body.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// The kernels that a host function gives a kernel's array to afterwards, each with the parameter that gets
// it.
using Reader = std::pair<const Body*, const clang::ParmVarDecl*>;
std::vector<Reader> later_readers(const clang::ParmVarDecl& array, const Body& kernel);

}  // namespace kernfit::rules
