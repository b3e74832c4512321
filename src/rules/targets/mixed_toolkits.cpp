#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

Findings check(const Project& project, llvm::ArrayRef<Build>) {
  const std::optional<catalog::Version>& wanted = project.platform.toolkit;
  if (!wanted || project.platform.toolkit_assumed) return {};
  return check_settings(project, flags::Setting::Kind::toolkit,
                        [&](const flags::Setting& setting, auto&&...) -> std::optional<report::Finding> {
                          const std::optional<catalog::Version> named = toolkit_named_by(setting);
                          if (!named || named == wanted || setting.is_absent || setting.where.length == 0)
                            return std::nullopt;
                          return report::Finding{.rule = report::Rule::mixed_toolkits,
                                                 .message = formatted("the build uses CUDA {0}, not CUDA {1}",
                                                                      to_string(*named), to_string(*wanted)),
                                                 .where = setting.where,
                                                 .fix = toolkit_fix(setting, *wanted),
                                                 .severity = report::Severity::warning};
                        });
}

}  // namespace

Checks mixed_toolkits() { return {.builds = check}; }

}  // namespace kernfit::rules
