#include "base/error.h"
#include "builds/edit/separators.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

struct Need {
  llvm::StringLiteral library;
  catalog::Version since;
  llvm::StringLiteral user;
};

constexpr Need kNeeds[] = {{"cublasLt_static", {10, 1}, "static cuBLAS"},
                           {"nvJitLink", {12, 0}, "static cuSPARSE"},
                           {"stdc++", {13, 0}, "the code that launches a kernel"}};

std::optional<report::Finding> check_library(const flags::Setting& setting, const flags::Unit&,
                                             const catalog::Platform& platform) {
  const Need* need = llvm::find_if(kNeeds, [&](const Need& one) { return one.library == setting.value; });
  if (!setting.is_absent || need == std::end(kNeeds) || platform.toolkit < need->since) return std::nullopt;
  report::Finding finding{report::Rule::library_missing,
                          formatted("since CUDA {0}, {1} needs -l{2}, which this link lacks",
                                    to_string(need->since), need->user, need->library),
                          setting.where};
  if (const std::string separator = builds::separator_of(setting.site); !separator.empty())
    finding.fix = likely_fix(
        std::vector{flags::range_of(setting.site).back().replaced_by(separator + "-l" + setting.value)},
        "add -l" + setting.value, "every toolkit and system that it is built with has that library");
  return finding;
}

Findings check(const Project& project, llvm::ArrayRef<Build>) {
  return check_settings(project, flags::Setting::Kind::library, check_library);
}

}  // namespace

Checks library_missing() { return {.builds = check}; }

}  // namespace kernfit::rules
