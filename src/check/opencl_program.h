#pragma once

#include "catalog/platform.h"
#include "check/surroundings.h"
#include "embedded/values.h"
#include "frontend/opencl/opencl.h"
#include "rules/context.h"

namespace kernfit::check {

struct OpenclJob {
  frontend::OpenclProgram program;
  embedded::Extent extent = embedded::Extent::presumed;
  bool options_complete = false;
  std::string preamble;  // directives that were meant for the program, and are reported as missing already
};

// Runs every rule that needs a compiler over one program. A sound program is parsed once.
llvm::Expected<rules::Findings> analyse_opencl_program(const OpenclJob& job,
                                                       const catalog::Platform& platform,
                                                       Surroundings& surroundings, base::Inputs& inputs);

}  // namespace kernfit::check
