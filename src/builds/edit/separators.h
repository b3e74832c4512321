#pragma once

// How a further target is joined to one in a build file, from the literal that the file's parser recorded.

#include "builds/uses_flags.h"
#include "flags/edit_site.h"

namespace kernfit::builds {

// The literal that `text` starts in. Text that no parser recorded is a plain word of a makefile.
Literal literal_of(FileSpan text);

// What goes between the entry at `site` and a new one after it, quotes included. Empty if none can follow.
std::string separator_of(const EditSite& site);

// Whether only separators stand between two entries, the first of which comes first.
bool adjacent(FileSpan first, FileSpan second);

}  // namespace kernfit::builds
