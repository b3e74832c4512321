#pragma once

#include "explain/scan/evidence.h"

namespace kernfit::explain {

// False for a message that can lead to no diagnosis, which need not be kept.
bool is_relevant(const Message& message);

}  // namespace kernfit::explain
