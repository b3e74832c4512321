#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::ide {

// Each reads every configuration of a project.
Build read_vcxproj(const Document& project, Reading& reading);
Build read_vcproj(const Document& project, Reading& reading);
Build read_cproject(const Document& project, Reading& reading);

}  // namespace kernfit::builds::ide
