#include "config/nolint.h"

#include <cstdint>

#include "report/rule_ids.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kernfit;
  const llvm::StringRef text(reinterpret_cast<const char*>(data), size);
  const config::Silences silences(text);
  for (unsigned line = 1; line < 8; ++line) silences.covers(report::Rule::accidental_double, line);
  return 0;
}
