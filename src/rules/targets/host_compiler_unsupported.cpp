#include "base/error.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

std::optional<report::Finding> check_compiler(const flags::Setting& setting, const flags::Unit&,
                                              const catalog::Platform& platform) {
  const std::optional<int> gcc = gcc_version_of(setting.value);
  const catalog::Toolkit* toolkit = platform.toolkit ? catalog::find_toolkit(*platform.toolkit) : nullptr;
  if (!gcc || setting.is_absent || !toolkit || !toolkit->max_gcc || *gcc <= toolkit->max_gcc->major)
    return std::nullopt;
  return report::Finding{
      .rule = report::Rule::host_compiler_unsupported,
      .message = formatted("CUDA {0} takes GCC up to {1}, and this is GCC {2}", to_string(toolkit->version),
                           toolkit->max_gcc->major, *gcc),
      .where = setting.where,
      .notes = {{formatted("name g++-{0} here, or use a newer toolkit", toolkit->max_gcc->major)}}};
}

Findings check(const Project& project, llvm::ArrayRef<Build>) {
  return check_settings(project, flags::Setting::Kind::host_compiler, check_compiler);
}

}  // namespace

Checks host_compiler_unsupported() { return {.builds = check}; }

}  // namespace kernfit::rules
