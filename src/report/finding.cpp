#include "report/finding.h"

namespace kernfit::report {

llvm::StringRef to_string(Safety safety) {
  constexpr llvm::StringLiteral kNames[] = {"safe", "rounding", "likely", "unsafe"};
  return kNames[static_cast<size_t>(safety)];
}

std::string heading_of(const Fix& fix) {
  return "fix (" + to_string(fix.safety).str() + (fix.effect.empty() ? "" : ", ") + fix.effect +
         (fix.assumption.empty() ? "" : ", if ") + fix.assumption + "): ";
}

void withdraw_fix(Finding& finding, std::string why) {
  finding.fix.reset();
  finding.notes.push_back({std::move(why)});
}

Severity severity_of(const Finding& finding) {
  return finding.severity.value_or(info(finding.rule).severity);
}

}  // namespace kernfit::report
