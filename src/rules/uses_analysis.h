#pragma once

// Rules read the tree through the helpers of analysis/ in nearly every line.

namespace kernfit::analysis {}

namespace kernfit::rules {
using namespace analysis;
}
