#pragma once

#include "explain/reason/diagnosis.h"

namespace kernfit::explain {

// Whether the device is known to have no double precision, by its name, its driver or its list of extensions.
bool lacks_double(const Log& log);

// For a message that comes of using double on such a device.
Diagnosis of_no_double(const Message& message, const Log& log);

}  // namespace kernfit::explain
