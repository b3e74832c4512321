#include "config/settings.h"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kernfit;
  const llvm::StringRef text(reinterpret_cast<const char*>(data), size);
  if (const auto settings = llvm::expectedToOptional(config::parse_settings(text, "/kernfit.toml")))
    config::compiler_flags(*settings, {});
  llvm::consumeError(config::parse_settings(text, "/pyproject.toml").takeError());
  return 0;
}
