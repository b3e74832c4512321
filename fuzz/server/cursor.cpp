#include "server/cursor.h"

#include <cstdlib>

#include "server/text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kernfit::server;
  const Text text(std::string(reinterpret_cast<const char*>(data), size));
  for (size_t offset = 0; offset <= size; offset += 1 + size / 32) {
    const auto ptx = inline_ptx_at(text.bytes(), offset);
    for (const kernfit::base::Span span :
         {name_at(text.bytes(), offset), launch_at(text.bytes(), offset).value_or(kernfit::base::Span()),
          ptx ? ptx->statement : kernfit::base::Span()})
      if (span.end() > size || text.offset(text.range(span).end) > size) std::abort();
  }
  return 0;
}
