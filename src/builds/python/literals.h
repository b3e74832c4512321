#pragma once

#include "builds/python/syntax.h"

namespace kernfit::builds::python {

// Records the strings and numbers below `node` in their document, each with the list that it is an item of.
void record_literals(const Node& node);

}  // namespace kernfit::builds::python
