#include "catalog/version.h"

#include "base/error.h"

namespace kernfit::catalog {

std::optional<Version> parse_version(llvm::StringRef text) {
  Version version;
  text = text.trim();
  for (int* part : {&version.major, &version.minor, &version.patch}) {
    uint16_t value = 0;
    if (text.consumeInteger(10, value)) return std::nullopt;
    *part = value;
    if (text.empty()) return version;
    if (!text.consume_front(".")) break;
  }
  return std::nullopt;
}

std::string to_string(Version version) {
  const std::string text = formatted("{0}.{1}", version.major, version.minor);
  return version.patch ? formatted("{0}.{1}", text, version.patch) : text;
}

std::string to_driver_string(Version driver) {
  std::string text = std::to_string(driver.major);
  if (driver.minor) text += formatted(".{0:d2}", driver.minor);
  if (driver.patch) text += formatted(".{0:d2}", driver.patch);
  return text;
}

}  // namespace kernfit::catalog
