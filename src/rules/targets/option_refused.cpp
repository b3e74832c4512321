#include "base/error.h"
#include "flags/edit_site.h"
#include "flags/options.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

using flags::Setting;
using report::Finding;

struct Standard {
  llvm::StringLiteral year;
  llvm::StringLiteral alias;  // that GCC takes for it
  catalog::Version since;
};

constexpr Standard kStandards[] = {{"03", "98", {}},      {"11", "0x", {6, 5}},  {"14", "1y", {9, 0}},
                                   {"17", "1z", {11, 0}}, {"20", "2a", {12, 0}}, {"23", "2b", {13, 1}}};

std::optional<Finding> check_option(const Setting& setting, const flags::Unit&,
                                    const catalog::Platform& platform) {
  Finding finding{.rule = report::Rule::option_refused, .where = setting.where};
  const flags::RemovedOption* removed = flags::find_removed_option(setting.value);
  if (!removed) {
    if (!flags::is_host_option(setting.value)) return std::nullopt;
    finding.message =
        formatted("{0} is an option of the host compiler, which nvcc does not know", setting.value);
    finding.notes.push_back({formatted("pass it on with -Xcompiler {0}", setting.value)});
    return finding;
  }
  if (!platform.toolkit || *platform.toolkit < removed->since) return std::nullopt;
  finding.message = formatted("CUDA {0} no longer has {1}, which {2}", to_string(*platform.toolkit),
                              setting.value, removed->purpose);
  finding.fix = likely_fix(builds::remove_setting(setting), "drop the option",
                           setting.value == "-m32" ? "the program works with 64-bit pointers"
                                                   : "the program does not depend on it");
  return finding;
}

std::optional<Finding> check_standard(const Setting& setting, const flags::Unit& unit,
                                      const catalog::Platform& platform) {
  // CMake gives nvcc the nearest standard that it has.
  if (unit.targets.system == catalog::BuildSystem::cmake &&
      !flags::range_of(setting.value_site).text().contains('+'))
    return std::nullopt;
  const llvm::StringRef year = llvm::StringRef(setting.value).rsplit("++").second;
  const Standard* standard =
      llvm::find_if(kStandards, [&](const Standard& one) { return year == one.year || year == one.alias; });
  Finding finding{report::Rule::option_refused,
                  formatted("nvcc does not know the standard {0}", setting.value), setting.where};
  if (standard == std::end(kStandards)) return year.starts_with("2") ? std::nullopt : std::optional(finding);
  if (platform.toolkit && *platform.toolkit < standard->since) {
    finding.message =
        formatted("CUDA {0} does not have C++{1}", to_string(*platform.toolkit), standard->year);
    return finding;
  }
  const std::string spelling = "c++" + standard->year.str();
  if (setting.value == spelling) return std::nullopt;
  finding.fix = likely_fix(builds::replace_setting(setting, spelling), "-std=" + spelling,
                           "the code needs no extension of GCC's");
  return finding;
}

Findings check(const Project& project, llvm::ArrayRef<Build>) {
  Findings findings = check_settings(project, Setting::Kind::option, check_option);
  llvm::append_range(findings, check_settings(project, Setting::Kind::standard, check_standard));
  return findings;
}

}  // namespace

Checks option_refused() { return {.builds = check}; }

}  // namespace kernfit::rules
