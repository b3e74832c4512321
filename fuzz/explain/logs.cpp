#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "explain/explain.h"
#include "explain/scan/scanner.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kernfit;
  explain::Scanner scanner;
  scanner.feed({reinterpret_cast<const char*>(data), size});
  std::string text;
  llvm::raw_string_ostream out(text);
  report::print_text(explain::explain(std::move(scanner).finish(), {}, "<log>"), out);
  if (text != base::printable(text)) std::abort();
  return 0;
}
