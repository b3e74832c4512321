#include <clang/Lex/Preprocessor.h>

#include "base/error.h"
#include "base/files.h"
#include "report/rule_ids.h"
#include "rules/targets/settings.h"

namespace kernfit::rules {
namespace {

// The first toolkit whose libraries stop at an #error below C++17.
constexpr catalog::Version kNeedsCxx17{13, 0};

// Each library, and a macro that shows it to be included.
constexpr std::pair<const char*, const char*> kLibraries[] = {
    {"PyTorch", "C10_MACROS_MACROS_H_"},
    {"Thrust", "THRUST_VERSION"},
    {"cooperative groups", "_COOPERATIVE_GROUPS_H_"},
    {"CUB or libcu++", "_CCCL_STD_VER"}};

bool is_before_cxx17(llvm::StringRef standard) {
  return llvm::is_contained({"98", "03", "0x", "11", "1y", "14"}, standard.rsplit("++").second);
}

// The library that needs C++17.
std::optional<std::string> gather(const Context& context) {
  clang::Preprocessor& preprocessor = context.parsed.preprocessor;
  if (!is_before_cxx17(context.unit.flags.standard) ||
      preprocessor.isMacroDefined("CCCL_IGNORE_DEPRECATED_CPP_DIALECT"))
    return std::nullopt;
  if (context.unit.targets.system == catalog::BuildSystem::pytorch) return "PyTorch";
  for (const auto& [library, macro] : kLibraries)
    if (preprocessor.isMacroDefined(macro)) return library;
  return std::nullopt;
}

Findings judge(const Project& project, llvm::ArrayRef<Published<std::string>> users) {
  Findings findings;
  for (const auto& [unit, library] : users) {
    const std::optional<catalog::Version> toolkit =
        flags::platform_for(unit.targets, project.platform).toolkit;
    const auto setting = llvm::find_if(
        unit.settings, [](const flags::Setting& one) { return one.kind == flags::Setting::Kind::standard; });
    if (toolkit < kNeedsCxx17 || setting == unit.settings.end()) continue;
    if (llvm::any_of(findings, [&](const report::Finding& known) { return known.where == setting->where; }))
      continue;
    // A command that lists the file's dependencies reads the same headers.
    builds::Edits edits = builds::replace_setting(*setting, {"c++17"});
    for (const flags::Unit& other : project.other_commands)
      for (const flags::Setting& same : other.settings)
        if (edits && other.file == setting->where.file && !other.flags.relocatable &&
            same.kind == setting->kind && is_before_cxx17(same.value))
          for (const report::Edit& edit :
               builds::replace_setting(same, {"c++17"}).value_or(std::vector<report::Edit>()))
            if (!llvm::is_contained(*edits, edit)) edits->push_back(edit);
    findings.push_back({.rule = report::Rule::standard_too_old,
                        .message = formatted("with CUDA {0}, {1} needs C++17, and the build asks for {2}",
                                             to_string(*toolkit), library, setting->value),
                        .where = setting->where,
                        .label = "for " + base::display_path(unit.file),
                        .fix = likely_fix(edits, "build as C++17",
                                          "the code uses nothing that C++17 removed, such as `throw(T)`")});
  }
  return findings;
}

}  // namespace

Checks standard_too_old() { return across_files<std::string, gather, judge>(); }

}  // namespace kernfit::rules
