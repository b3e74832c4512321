#include "base/git.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  kernfit::base::names_in_index({reinterpret_cast<const char*>(data), size}, 20);
  return 0;
}
