#include "base/ignore.h"

#include "base/text.h"

// The first line is a path, and the rest are patterns.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const llvm::StringRef text(reinterpret_cast<const char*>(data), size);
  const auto [path, patterns] = text.split('\n');
  kernfit::base::IgnoreList list;
  list.add(patterns, "/project");
  static_cast<void>(list.covers("/project/" + path.str()));

  const std::string shown = kernfit::base::printable(text);
  if (kernfit::base::printable(shown) != shown || shown.find('\x1b') != std::string::npos) __builtin_trap();
  return 0;
}
