#include "catalog/target.h"

#include "base/error.h"

namespace kernfit::catalog {

std::optional<Target> parse_target(llvm::StringRef text) {
  text = text.trim();
  for (const char* prefix : {"sm_", "sm", "compute_", "lto_"})
    if (text.consume_front_insensitive(prefix)) break;
  Target target;
  if (text.consume_back_insensitive("a"))
    target.suffix = Suffix::arch;
  else if (text.consume_back_insensitive("f"))
    target.suffix = Suffix::family;
  const auto number = parse_version(text);
  if (!number || text.count('.') > 1 || number->minor > 9) return std::nullopt;
  target.capability = text.contains('.') ? number->major * 10 + number->minor : number->major;
  if (target.capability < 10 || target.capability > 999) return std::nullopt;
  return target;
}

std::string to_string(Target target, llvm::StringRef prefix) {
  std::string text = prefix.str() + std::to_string(target.capability);
  if (target.suffix != Suffix::none) text += static_cast<char>(target.suffix);
  return text;
}

std::string capability_string(int capability) {
  return formatted("{0}.{1}", capability / 10, capability % 10);
}

std::string dotted(Target target) {
  return capability_string(target.capability) +
         to_string(target, "").substr(std::to_string(target.capability).size());
}

}  // namespace kernfit::catalog
