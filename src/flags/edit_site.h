#pragma once

#include "flags/traced.h"
#include "flags/unit.h"

namespace kernfit::flags {

// The site of an entry written at `range`. Its separator is found from the text around it. Empty for a range
// that is nowhere or in a generated file. `listed` says that the entry is an item of a list, not part of a
// string.
EditSite entry_site(Range range, Notation notation, bool listed = true);

// The site of a flag: all of it where it is written out, or else the number that a variable put into it.
EditSite flag_site(const Traced& name, const Traced& value, Notation notation);

// The place just before a flag, for more flags.
EditSite site_before_flag(const Traced& name);

// The place just after a word of a command, for flags.
EditSite site_after(Range word);

// A place for a new setting, which replaces `range` and reads `before`, the entries, then `after`.
EditSite vacant_site(Range range, Notation notation, std::string separator, std::string before,
                     std::string after);

void forbid_edits(BuildTargets& targets);

// Whether only separators stand between two entries, the first of which comes first.
bool adjacent(Range first, Range second);

inline Range range_of(const EditSite& site) { return {site.document.get(), site.offset, site.length}; }

}  // namespace kernfit::flags
