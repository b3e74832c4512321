#include "catalog/gpu.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/advice.h"
#include "catalog/limits.h"
#include "catalog/toolkits.h"
#include "cli/command.h"
#include "cli/this_machine.h"
#include "machine/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::cli {
namespace {

using catalog::BuildSystem;
using catalog::Gpu;
using catalog::Platform;
using catalog::Target;
using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;
using report::json_text;
using report::Report;
using report::Rule;

constexpr std::pair<BuildSystem, const char*> kFlagKeys[] = {{BuildSystem::nvcc, "nvcc"},
                                                             {BuildSystem::cmake, "cmake"},
                                                             {BuildSystem::find_cuda, "findcuda"},
                                                             {BuildSystem::pytorch, "pytorch"},
                                                             {BuildSystem::visual_studio, "visual_studio"},
                                                             {BuildSystem::eclipse, "eclipse"}};

Value json_version(std::optional<catalog::Version> version) {
  return version ? Value(to_string(*version)) : nullptr;
}

const catalog::TargetInfo* info_of(const Gpu& gpu) {
  return gpu.capability ? catalog::find_target({*gpu.capability}) : nullptr;
}

// Under a toolkit that has dropped the card, its own target: the finding says which toolkit takes it.
Target target_of(int capability, const Platform& platform) {
  return catalog::target_for(capability, platform.toolkit).value_or(Target{capability});
}

std::vector<std::string> special_targets(int capability) {
  std::vector<std::string> names;
  for (const catalog::TargetInfo& info : catalog::all_targets())
    if (info.target.capability == capability && info.target.suffix != catalog::Suffix::none)
      names.push_back(to_string(info.target));
  return names;
}

std::string fp64_text(const Gpu& gpu) {
  if (!gpu.fp64) return "not known";
  if (!*gpu.fp64)
    return gpu.capability ? "no: double is demoted to float" : "no: kernels that use double do not build";
  if (!gpu.fp64_ratio) return "yes, at a rate that is not known";
  return gpu.fp64_ratio == 1 ? "yes, at the float rate"
                             : formatted("yes, at 1/{0} of the float rate", *gpu.fp64_ratio);
}

std::string flags_text(llvm::ArrayRef<Target> targets) {
  std::string text;
  for (const auto& [system, key] : kFlagKeys) {
    const bool needs_place = system != BuildSystem::nvcc && system != BuildSystem::pytorch;
    text += row(to_string(system), target_setting(targets, system));
    if (needs_place) text += row("", formatted("  ({0})", setting_place(system)));
  }
  return text;
}

Object flags_json(llvm::ArrayRef<Target> targets) {
  Object flags;
  for (const auto& [system, key] : kFlagKeys) flags[key] = target_setting(targets, system);
  return flags;
}

std::string support_text(const catalog::TargetInfo& info) {
  std::string text = row("Toolkits", catalog::toolkit_range(info.target));
  if (info.last_driver)
    text += row("Drivers", formatted("up to branch {0}", *info.last_driver));
  else if (info.first_driver)
    text += row("Drivers", formatted("{0} or newer", *info.first_driver));
  if (const auto names = special_targets(info.target.capability); !names.empty())
    text += row("Also", base::join_words(names) + ", for instructions that later generations may lack");
  return text;
}

std::string limits_text(const catalog::DeviceLimits& limits) {
  const auto size = [](const catalog::Dim3& axes) {
    return formatted("{0} x {1} x {2}", axes[0], axes[1], axes[2]);
  };
  std::string shared = catalog::shared_size_text(limits.shared_per_block) + " a block";
  if (limits.shared_opt_in > limits.shared_per_block)
    shared += formatted(", or {0} of dynamic memory with an opt-in",
                        catalog::shared_size_text(limits.shared_opt_in));
  return row("Block", formatted("{0} threads, within {1}", limits.threads_per_block, size(limits.block))) +
         row("Grid", size(limits.grid)) + row("Shared memory", shared) +
         row("Registers", formatted("{0} a block, {1} a thread", limits.registers_per_block,
                                    limits.registers_per_thread)) +
         row("Each SM", formatted("{0} threads, {1} blocks, {2} of shared memory",
                                  limits.threads_per_multiprocessor, limits.blocks_per_multiprocessor,
                                  catalog::shared_size_text(limits.shared_per_multiprocessor)));
}

Object limits_json(const catalog::DeviceLimits& limits) {
  return Object{{"threads_per_block", limits.threads_per_block},
                {"block", Array(limits.block)},
                {"grid", Array(limits.grid)},
                {"shared_per_block", limits.shared_per_block},
                {"shared_opt_in", limits.shared_opt_in},
                {"registers_per_block", limits.registers_per_block},
                {"registers_per_thread", limits.registers_per_thread},
                {"threads_per_multiprocessor", limits.threads_per_multiprocessor},
                {"blocks_per_multiprocessor", limits.blocks_per_multiprocessor},
                {"registers_per_multiprocessor", limits.registers_per_multiprocessor},
                {"shared_per_multiprocessor", limits.shared_per_multiprocessor}};
}

std::string card_text(const Gpu& gpu, const Platform& platform) {
  const std::string title = gpu.name + "\n";
  if (!gpu.capability) {
    const auto group = catalog::opencl_limits_of(gpu);
    return title + row("Runs", "OpenCL, not CUDA") + row("FP64", fp64_text(gpu)) +
           (group ? row("Work-group",
                        formatted("at most {0} items and {1} of local memory", group->threads_per_block,
                                  catalog::shared_size_text(group->shared_per_block)))
                  : "");
  }
  const catalog::TargetInfo* info = info_of(gpu);
  const catalog::DeviceLimits* limits = catalog::limits_of(*gpu.capability);
  const std::string capability = formatted("{0} ({1})", catalog::capability_string(*gpu.capability),
                                           info ? info->architecture : "newer than kernfit's catalog");
  return title + row("Capability", capability) + row("FP64", fp64_text(gpu)) +
         (info ? support_text(*info) : "") + (limits ? limits_text(*limits) : "") + "\n" +
         flags_text(target_of(*gpu.capability, platform));
}

Object card_json(const Gpu& gpu, const Platform& platform) {
  Object card{{"name", json_text(gpu.name)},
              {"capability", nullptr},
              {"fp64", gpu.fp64},
              {"fp64_ratio", gpu.fp64_ratio},
              {"flags", Object()}};
  if (gpu.capability) {
    card["capability"] = catalog::capability_string(*gpu.capability);
    if (const auto* limits = catalog::limits_of(*gpu.capability)) card["limits"] = limits_json(*limits);
    card["flags"] = flags_json(target_of(*gpu.capability, platform));
  } else if (const auto group = catalog::opencl_limits_of(gpu)) {
    card["limits"] = Object{{"threads_per_block", group->threads_per_block},
                            {"shared_per_block", group->shared_per_block}};
  }
  if (const catalog::TargetInfo* info = info_of(gpu)) {
    card["architecture"] = info->architecture;
    card["toolkits"] =
        Object{{"first", json_version(info->first_toolkit)}, {"last", json_version(info->last_toolkit)}};
    card["drivers"] = Object{{"first", info->first_driver}, {"last", info->last_driver}};
  }
  return card;
}

void add_cards(Report& report, const Platform& platform) {
  Array cards;
  std::set<std::string> shown;
  std::set<Target> targets;
  for (const Gpu& gpu : platform.gpus) {
    cards.push_back(card_json(gpu, platform));
    if (shown.insert(gpu.name).second) report.preface += card_text(gpu, platform) + "\n";
    if (gpu.capability) targets.insert(target_of(*gpu.capability, platform));
  }
  report.fields["gpus"] = std::move(cards);
  if (targets.size() < 2) return;
  const std::vector<Target> all(targets.begin(), targets.end());
  const auto builds_all = [&](const catalog::Toolkit& toolkit) {
    return llvm::all_of(all, [&](Target target) { return accepts(toolkit.version, target); });
  };
  if (llvm::none_of(catalog::all_toolkits(), builds_all)) {
    report.preface += "No one toolkit has the targets of all these cards.\n\n";
    return;
  }
  report.preface += "All of them in one build\n" + flags_text(all) + "\n";
  report.fields["flags"] = flags_json(all);
}

void add_finding(Report& report, Rule rule, std::string message, std::string cure) {
  const auto same = [&](const report::Finding& finding) { return finding.message == message; };
  if (llvm::none_of(report.findings, same))
    report.findings.push_back({.rule = rule, .message = std::move(message), .notes = {{std::move(cure)}}});
}

void add_finding(Report& report, const std::optional<catalog::DriverProblem>& problem) {
  if (problem)
    add_finding(report, problem->too_old ? Rule::driver_too_old : Rule::driver_mismatch, problem->why,
                problem->cure);
}

// Why the toolkit builds no cubin for the card, under whichever number it knows it.
std::optional<catalog::Refusal> refusal_of(int capability, std::optional<catalog::Version> toolkit) {
  return catalog::native_target(capability, toolkit) ? std::nullopt : catalog::refusal({capability}, toolkit);
}

// Where the cards, the toolkit and the driver do not fit each other.
void add_findings(Report& report, const Platform& platform) {
  for (const Gpu& gpu : platform.gpus) {
    if (!info_of(gpu)) continue;
    const int capability = *gpu.capability;
    if (const auto refusal = refusal_of(capability, platform.toolkit)) {
      if (refusal->kind == catalog::Refusal::Kind::too_new)
        add_finding(report, Rule::target_too_new, refusal->why, refusal->cure);
      else
        add_finding(report, Rule::target_removed, refusal->why,
                    formatted("use {0} for this card", catalog::toolkit_range({capability})));
    }
    if (!platform.driver || catalog::is_tegra(capability)) continue;
    add_finding(report, catalog::driver_problem_with_card(*platform.driver, capability));
    if (platform.toolkit)
      add_finding(report, catalog::driver_problem_with_toolkit(*platform.driver, *platform.toolkit));
  }
}

// The installed toolkit was not asked about, so a misfit is a remark and no finding.
void add_installed_toolkit_remark(Report& report, const Platform& platform) {
  const auto installed = machine::find_installed_toolkit();
  if (platform.toolkit || !installed) return;
  for (const Gpu& gpu : platform.gpus)
    if (info_of(gpu) && refusal_of(*gpu.capability, installed->version))
      report.summary +=
          formatted("The installed CUDA {0} does not build {1} for {2}.\n", to_string(installed->version),
                    to_string(Target{*gpu.capability}), gpu.name);
}

// `gpu RTX 4090` names one card, and `gpu A100 H100` two.
std::vector<std::string> card_names(const std::vector<std::string>& operands) {
  const auto is_card = [](const std::string& name) {
    return llvm::expectedToOptional(catalog::find_gpu(name)).has_value();
  };
  if (operands.size() < 2) return operands;
  const std::string joined = llvm::join(operands, " ");
  const auto names_one = [&](const std::string& operand) {
    return llvm::StringRef(operand).contains(' ') || is_card(operand);
  };
  if (!is_card(joined) && llvm::all_of(operands, names_one)) return operands;
  return {joined};
}

llvm::Expected<int> run_gpu(const Arguments& given) {
  if (!given.after_dashes.empty()) return failure("gpu takes nothing after --");
  Arguments arguments = given;
  llvm::append_range(arguments.options["--gpu"], card_names(given.operands));
  auto platform = platform_of(arguments);
  if (!platform) return platform.takeError();

  Report report;
  if (platform->gpus.empty()) add_this_machine(report, *platform);
  add_cards(report, *platform);
  add_findings(report, *platform);
  add_installed_toolkit_remark(report, *platform);
  if (report.findings.empty() && report.summary.empty()) report.preface.pop_back();
  return print_report(report, arguments);
}

}  // namespace

Command gpu_command() {
  return {.name = "gpu",
          .summary = "Describe a card and the flags that build for it; with no name, this machine",
          .operands = "NAME",
          .examples = "  kernfit gpu RTX 4090\n  kernfit gpu A100 H100 --toolkit 12.4\n  kernfit gpu",
          .options = with_shared_options({}),
          .run = run_gpu};
}

}  // namespace kernfit::cli
