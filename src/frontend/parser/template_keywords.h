#pragma once

#include "frontend/parser/parsed.h"
#include "frontend/parser/tokens.h"

namespace kernfit::frontend {

// Puts `template` into what looks like the call of a member template, `object.name<...>(` or
// `Class::name<...>(`. nvcc does without it where the class depends on a template parameter. Library headers
// are left as they are.
void add_template_keywords(Tokens& tokens, const clang::SourceManager& sources);

}  // namespace kernfit::frontend
