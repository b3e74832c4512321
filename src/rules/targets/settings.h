#pragma once

// What the rules about a build's options, libraries and compilers share.

#include <llvm/ADT/STLFunctionalExtras.h>

#include "builds/edit/target_edits.h"
#include "rules/checks.h"

namespace kernfit::rules {

// `platform` has the toolkit that the setting's command is judged by.
using SettingCheck = llvm::function_ref<std::optional<report::Finding>(
    const flags::Setting&, const flags::Unit&, const catalog::Platform& platform)>;

// Checks each setting of a kind in all of the project's commands, with one finding at most for each.
Findings check_settings(const Project& project, flags::Setting::Kind kind, SettingCheck check);

std::optional<report::Fix> likely_fix(const builds::Edits& edits, std::string description,
                                      std::string assumption);

// The version in a setting of the kind `toolkit`, if it has one.
std::optional<catalog::Version> toolkit_named_by(const flags::Setting& setting);

// Points such a setting to `toolkit` in its usual place.
std::optional<report::Fix> toolkit_fix(const flags::Setting& setting, catalog::Version toolkit);

// Leaves the choice of the host compiler to nvcc.
std::optional<report::Fix> host_compiler_fix(const flags::Setting& setting);

// For the findings whose advice is to give nvcc `option`: drops those of files that have it, and gives the
// others the fix that adds it for every file of their build.
void offer_option(const Project& project, llvm::StringRef option, std::string assumption, Findings& findings);

// The major version in a name such as /usr/bin/g++-6; nothing for another compiler, or one for another
// machine.
std::optional<int> gcc_version_of(llvm::StringRef program);

}  // namespace kernfit::rules
