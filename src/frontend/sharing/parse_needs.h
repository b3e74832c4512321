// A file is first parsed the quick way: after a prelude of library headers, without their function bodies,
// and without what later toolkits removed. Where that may differ from what nvcc sees, it is parsed again.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "frontend/parser/parsed.h"

namespace kernfit::frontend {

// How much a file's parse takes over from those of other files.
enum class Sharing { prelude, leading_headers, nothing };

// What the parses of a file have shown that it needs, so that those of other passes need not find out again.
struct ParseNeeds {
  std::set<std::string> legacy;  // macros that ask builtin/legacy.h for its declarations
  bool library_bodies = false;
  Sharing sharing = Sharing::prelude;
  bool has_blamed_prelude = false;
  size_t problems_with_prelude = 0;  // while the file is being tried without it

  bool has_prelude() const { return sharing == Sharing::prelude && !library_bodies; }
  // False if there is nothing left to give up.
  bool share_less();
};

// Whether a parse that was made with `needs` will do. If not, `needs` change for the next. This cannot go on
// for ever.
bool accept_parse(const Parsed& parsed, ParseNeeds& needs);

}  // namespace kernfit::frontend
