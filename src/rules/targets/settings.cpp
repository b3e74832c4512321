#include "rules/targets/settings.h"

#include <llvm/Support/Path.h>

#include <set>

#include "base/error.h"
#include "flags/command_line.h"

namespace kernfit::rules {

using flags::Setting;

Findings check_settings(const Project& project, Setting::Kind kind, SettingCheck check) {
  Findings findings;
  std::set<std::pair<report::Location, llvm::StringRef>> reported;
  for (const flags::Unit& unit : llvm::concat<const flags::Unit>(project.units, project.other_commands))
    for (const Setting& setting : unit.settings) {
      if (setting.kind != kind || reported.contains({setting.where, setting.value})) continue;
      if (auto finding = check(setting, unit, flags::platform_for(unit.targets, project.platform))) {
        reported.emplace(setting.where, setting.value);
        findings.push_back(std::move(*finding));
      }
    }
  return findings;
}

std::optional<report::Fix> likely_fix(const builds::Edits& edits, std::string description,
                                      std::string assumption) {
  if (!edits) return std::nullopt;
  return report::Fix{report::Safety::likely, "", std::move(description), *edits, std::move(assumption)};
}

std::optional<catalog::Version> toolkit_named_by(const Setting& setting) {
  if (setting.kind != Setting::Kind::toolkit) return std::nullopt;
  return llvm::StringRef(setting.value).contains('/') ? flags::toolkit_in_path(setting.value)
                                                      : catalog::parse_version(setting.value);
}

std::optional<report::Fix> toolkit_fix(const Setting& setting, catalog::Version toolkit) {
  const std::string version = to_string(toolkit);
  if (!llvm::StringRef(setting.value).contains('/'))
    return likely_fix(builds::replace_setting(setting, version), "name CUDA " + version,
                      formatted("CUDA {0} is installed wherever the project is built", version));
  for (const std::string& root : {std::string("/usr/local/cuda"), "/usr/local/cuda-" + version})
    if (const builds::Edits edits =
            setting.value_site.document ? builds::replace_setting(setting, root) : std::nullopt)
      return likely_fix(edits, "use " + root, formatted("CUDA {0} is at {1}", version, root));
  return std::nullopt;
}

std::optional<report::Fix> host_compiler_fix(const Setting& setting) {
  const std::string assumption = "the default g++ can compile the host code";
  const auto dropped = likely_fix(builds::remove_setting(setting), "drop the option", assumption);
  return dropped || !setting.value_site.document
             ? dropped
             : likely_fix(builds::replace_setting(setting, {"g++"}), "use g++", assumption);
}

void offer_option(const Project& project, llvm::StringRef option, std::string assumption,
                  Findings& findings) {
  const auto has_it = [&](const flags::Unit& unit) {
    return llvm::any_of(unit.settings, [&](const Setting& setting) { return setting.value == option; });
  };
  llvm::erase_if(findings, [&](report::Finding& finding) {
    if (llvm::none_of(finding.notes,
                      [&](const report::Note& note) { return llvm::StringRef(note.text).contains(option); }))
      return false;
    // A finding in a header stands for any unit.
    const bool is_in_unit =
        llvm::any_of(project.units, [&](const flags::Unit& unit) { return unit.file == finding.where.file; });
    std::set<llvm::StringRef> lacking;  // build files
    for (const flags::Unit& unit : project.units)
      if (unit.is_cuda_file() && (!is_in_unit || unit.file == finding.where.file) && !has_it(unit))
        lacking.insert(unit.targets.where.file);
    std::set<report::Edit> edits;
    bool reaches_all = true;
    for (const flags::Unit& unit : project.units) {
      if (!unit.is_cuda_file() || !lacking.contains(unit.targets.where.file) || has_it(unit)) continue;
      const builds::Edits more = builds::add_option(unit, option.str());
      if (more) edits.insert(more->begin(), more->end());
      reaches_all &= more.has_value();
    }
    if (reaches_all && !edits.empty())
      finding.fix =
          likely_fix(std::vector(edits.begin(), edits.end()), "give nvcc " + option.str(), assumption);
    return lacking.empty();
  });
}

std::optional<int> gcc_version_of(llvm::StringRef program) {
  llvm::StringRef name = llvm::sys::path::filename(program);
  int major = 0;
  if ((!name.consume_front("gcc-") && !name.consume_front("g++-")) || name.consumeInteger(10, major))
    return std::nullopt;
  return major;
}

}  // namespace kernfit::rules
