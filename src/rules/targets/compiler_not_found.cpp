#include "base/error.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

using flags::Setting;
using report::Finding;

std::optional<Finding> missing_toolkit(const Setting& setting, const flags::Unit& unit,
                                       const catalog::Platform& platform) {
  if (!setting.is_absent || !platform.toolkit) return std::nullopt;
  const std::optional<catalog::Version> named = toolkit_named_by(setting);
  // A folder with no version in its name may well hold this same toolkit on the machine that builds.
  if (named ? named == platform.toolkit : platform.toolkit_assumed) return std::nullopt;
  Finding finding{report::Rule::compiler_not_found,
                  formatted("the build takes CUDA from {0}, which is not on this machine", setting.value),
                  setting.where};
  if (platform.toolkit_assumed || !named) finding.severity = report::Severity::warning;
  if (platform.toolkit_assumed && unit.targets.toolkit)
    finding.notes.push_back(
        {formatted("it was checked for CUDA {0}; to check it for the installed toolkit, pass --toolkit {1}",
                   to_string(*named), to_string(*platform.toolkit))});
  finding.fix = toolkit_fix(setting, *platform.toolkit);
  return finding;
}

std::optional<Finding> missing_host_compiler(const Setting& setting, const flags::Unit&,
                                             const catalog::Platform& platform) {
  // A cross compiler cannot be replaced by the default one, and is seldom installed beside it.
  const llvm::StringRef name = llvm::StringRef(setting.value).substr(setting.value.rfind('/') + 1);
  const bool is_native = name.starts_with("gcc") || name.starts_with("g++") || name.starts_with("clang");
  if (!setting.is_absent || !is_native || !platform.toolkit) return std::nullopt;
  return Finding{.rule = report::Rule::compiler_not_found,
                 .message = formatted("nvcc is told to use {0}, which is not on this machine", setting.value),
                 .where = setting.where,
                 .fix = host_compiler_fix(setting)};
}

Findings check(const Project& project, llvm::ArrayRef<Build>) {
  Findings findings = check_settings(project, Setting::Kind::toolkit,
                                     [&](const Setting& setting, const flags::Unit& unit, auto&&) {
                                       return missing_toolkit(setting, unit, project.platform);
                                     });
  llvm::append_range(findings, check_settings(project, Setting::Kind::host_compiler, missing_host_compiler));
  return findings;
}

}  // namespace

Checks compiler_not_found() { return {.builds = check}; }

}  // namespace kernfit::rules
