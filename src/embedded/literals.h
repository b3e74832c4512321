#pragma once

#include "embedded/syntax.h"
#include "embedded/text.h"

namespace kernfit::embedded {

// The value of a string or character literal. The fields of an f-string become holes.
Text decode_literal(const Token& token, Language language);

// The string that `#` makes of a macro's arguments. Directives among them are left out, as the host's
// preprocessor takes those, and a `\n` between tokens is a line end.
Text stringify(const Syntax& syntax, TokenRange arguments, bool takes_commas);

}  // namespace kernfit::embedded
