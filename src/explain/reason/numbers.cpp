#include "explain/reason/numbers.h"

#include <llvm/ADT/StringExtras.h>

#include "catalog/platform.h"
#include "catalog/toolkits.h"
#include "explain/scan/pattern.h"

namespace kernfit::explain {

std::optional<catalog::Target> target_in(llvm::StringRef phrase) {
  static const Pattern kCard(R"(^[a-z]\d00$)");
  static const Pattern kNumber(R"((?P<major>\d+)(?:(?:\.|, )(?P<minor>\d))?(?P<suffix>[af]\b)?)");
  if (kCard.occurs_in(phrase)) {
    const auto gpu = llvm::expectedToOptional(catalog::find_gpu(phrase));
    return gpu && gpu->capability ? std::optional(catalog::Target{*gpu->capability}) : std::nullopt;
  }
  std::optional<Match> number = kNumber.find(phrase);
  if (!number) {
    for (const catalog::TargetInfo& info : catalog::all_targets())
      if (phrase.starts_with_insensitive(info.architecture.split(' ').first)) return info.target;
    return std::nullopt;
  }
  // "8" is 8.0, and "800" is how __CUDA_ARCH__ writes it.
  const std::string digits = number->captures["major"] + number->captures["minor"];
  for (const std::string& spelling : {digits, digits + "0", digits.substr(0, digits.size() - 1)}) {
    const auto target = catalog::parse_target(spelling + llvm::StringRef(number->captures["suffix"]).lower());
    if (target && catalog::find_target(*target)) return target;
    if (digits.size() > 1 && !digits.ends_with('0')) break;
  }
  return std::nullopt;
}

std::optional<catalog::Version> version_in(llvm::StringRef phrase) {
  const auto in_version = [](char c) { return llvm::isDigit(c) || c == '.'; };
  const auto version =
      catalog::parse_version(phrase.drop_until(llvm::isDigit).take_while(in_version).rtrim('.'));
  if (!version || version->major < 1000) return version;
  return catalog::Version{version->major / 1000, version->major % 1000 / 10};
}

}  // namespace kernfit::explain
