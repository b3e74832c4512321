#pragma once

#include <optional>

#include "analysis/body.h"
#include "analysis/splice.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {

// Whether a constant, written as `text`, is one of OpenCL's own that also exist with _F, as M_PI does.
bool has_float_twin(const clang::Expr& constant, llvm::StringRef text, const frontend::Parsed& parsed);

// Whether another build or instantiation may give a constant another value: it reads a template parameter, a
// macro from the command line, or a name that its file defines conditionally.
bool is_configurable(const clang::Expr& constant, const Body& body);

// Suffixes that make a double constant a float one: `1.0f / 3.0f`, and M_PI_F in OpenCL. Nothing unless that
// gives the very float that `value` rounds to, which `1.0f - 0.999f` does not.
std::optional<Splices> float_spelling(const clang::Expr& constant, double value, const Body& body);

}  // namespace kernfit::rules
