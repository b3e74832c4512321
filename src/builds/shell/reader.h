#pragma once

#include "builds/eval/reading.h"

namespace kernfit::builds::shell {

// What a shell script or a Dockerfile compiles itself. Its calls of CMake and pip are added to `reading`.
Build read_script(const Document& script, Reading& reading);

}  // namespace kernfit::builds::shell
