// A file is first parsed the quick way: after a shared prelude, with only the library declarations that it
// mentions, without their function bodies, and without what later toolkits removed. Where that may differ
// from what nvcc sees, it is parsed again with fewer of these short cuts.
#pragma once

#include <set>
#include <string>

#include "frontend/parser/parser.h"

namespace kernfit::frontend {

// What the parses of a file have shown that it needs, so that those for other targets need not find out
// again.
struct ParseNeeds {
  std::set<std::string> legacy;  // macros to define; see parser/legacy_names.h
  LibraryReading libraries{.lazy = true};
  Leniency leniency;
  bool exhaustive = false;  // without passes/kernel_instances.h and passes/dormant_conditions.h
  bool shared = true;       // it starts from a prelude, and from the leading headers of other files

  // Takes on what another parse of the file needed in order to mean the same.
  void include(const ParseNeeds& other);

  // For a parse that died or failed. False if there is no short cut left to give up.
  bool fall_back(bool in_shared_step);
};

// What may have gone wrong with the short cuts of a parse.
struct ParseDoubts {
  bool lazy = false;            // library declarations were left out
  bool lacks_a_name = false;    // and the project names one that only a full parse has
  bool unfaithful = false;      // the prelude was not what the file would have read for itself
  bool macro_clash = false;     // a macro of the project may break a library; see macro_clashes.h
  bool library_misuse = false;  // an error may hide in a skipped body; see parser/library_requirements.h
  size_t unknown_names = 0;     // how many errors no short cut can have caused
};

// Whether a parse that was made with `needs` will do. If not, `needs` change for the next. This cannot go on
// for ever.
bool accept_parse(const Parsed& parsed, ParseDoubts doubts, ParseNeeds& needs);

// KERNFIT_PARSE=plain gives up every short cut from the start, to check them against.
ParseNeeds first_needs();

}  // namespace kernfit::frontend
