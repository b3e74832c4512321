#pragma once

// The readers compute with the units, flags and traced strings of flags/ in nearly every line.

namespace kernfit::flags {}

namespace kernfit::builds {
using namespace flags;
}
