#include "flags/stated_ranges.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"

namespace kernfit::flags {

// Followed by LEAST/GREATEST/VARIABLE; for each range.
constexpr llvm::StringLiteral kFlag = "-D__KERNFIT_RANGES__=";

std::string flag_for(llvm::ArrayRef<StatedRange> ranges) {
  std::string flag = kFlag.str();
  for (const StatedRange& range : ranges)
    flag += formatted("{0:e17}/{1:e17}/{2};", range.least, range.greatest, range.variable);
  return flag;
}

std::vector<StatedRange> stated_ranges(llvm::ArrayRef<std::string> macros) {
  std::vector<StatedRange> ranges;
  for (llvm::StringRef macro : macros) {
    if (!macro.consume_front(kFlag)) continue;
    for (const llvm::StringRef entry : llvm::split(macro, ';')) {
      const auto [least, rest] = entry.split('/');
      const auto [greatest, variable] = rest.split('/');
      StatedRange range{variable.str()};
      if (!least.getAsDouble(range.least) && !greatest.getAsDouble(range.greatest)) ranges.push_back(range);
    }
  }
  return ranges;
}

}  // namespace kernfit::flags
