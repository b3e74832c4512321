#pragma once

#include "run/journal.h"

namespace kernfit::run {

// If Python made the call that has just failed, writes its file and line into `failure`: now if this thread
// holds the GIL, or else when the call returns to the interpreter. Never waits for the GIL.
void find_python_line(Failure& failure);

}  // namespace kernfit::run
