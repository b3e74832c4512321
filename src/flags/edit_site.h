#pragma once

#include "flags/traced.h"
#include "flags/unit.h"

namespace kernfit::flags {

// The site of an entry written at `range`. Empty for a range that is nowhere or in a generated file.
EditSite entry_site(FileSpan range, Notation notation, bool listed = true);

// The site of a flag: all of it where it is written out, or else the number that a variable put into it.
EditSite flag_site(const Traced& name, const Traced& value, Notation notation);

// The site of an option and its value, if both are written out together. The value may be empty.
EditSite argument_site(const Traced& name, const Traced& value);

// All of a word such as -lcutil_$(ARCH)$(SUFFIX), of which `name` is the -l.
EditSite suffixed_library_site(const Traced& name);

// The site of `-arch=compute_86 -code=sm_86`, if nothing else stands between the two.
EditSite pair_site(const Traced& first_name, const Traced& first_value, const Traced& last_value);

// The name of a flag, before which more flags can go.
EditSite site_before_flag(const Traced& name);

// The place just after a word of a command, for flags.
EditSite site_after(FileSpan word);

// A place for a new setting, which replaces `range` and reads `before`, the entries, then `after`.
EditSite insertion_site(FileSpan range, Notation notation, std::string separator, std::string before,
                        std::string after);

void forbid_edits(BuildTargets& targets);

inline FileSpan range_of(const EditSite& site) { return {site.document.get(), site.offset, site.length}; }

}  // namespace kernfit::flags
