#pragma once

#include "catalog/platform.h"
#include "check/sources.h"
#include "embedded/source.h"

namespace kernfit::check {

// Adds a unit for each host file with OpenCL in it, and gives each .cl file the options of the host that
// loads it. `given` are the flags of the command line. Any other host file costs one read and a fast scan.
void add_opencl_hosts(Sources& sources, const flags::CompileFlags& given, const builds::BuildQuery& query);

// The flags of a program that `source` builds with `options`. The `given` ones come last, and so win.
flags::CompileFlags flags_from_host(const embedded::Source& source, const embedded::Options& options,
                                    const flags::CompileFlags& given, const catalog::Platform& platform);

}  // namespace kernfit::check
