#include "binary/findings.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "catalog/advice.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::binary {
namespace {

using catalog::Obstacle;
using report::Finding;
using report::Rule;

constexpr size_t kMostListed = 8;

report::Location location_of(const Binary& binary) { return {base::absolute_path(binary.name)}; }

// "ops.#.cubin" for "ops.sm_90a.cubin"; absent if the path names no target.
std::optional<std::string> without_targets(llvm::StringRef path) {
  std::string result;
  bool found = false;
  while (!path.empty()) {
    llvm::StringRef rest = path;
    const bool has_prefix = rest.consume_front_insensitive("sm") || rest.consume_front("compute");
    rest.consume_front("_");
    const size_t digits = rest.take_front(4).take_while(llvm::isDigit).size();
    if (has_prefix && (digits == 2 || digits == 3)) {
      path = rest.drop_front(digits);
      if (!path.consume_front("a")) path.consume_front("f");
      result += '#';
      found = true;
    } else {
      result += path.front();
      path = path.drop_front();
    }
  }
  return found ? std::optional(result) : std::nullopt;
}

std::string listed(llvm::StringRef heading, llvm::ArrayRef<llvm::StringRef> symbols, bool all) {
  std::string text = heading.str();
  for (const llvm::StringRef symbol : all ? symbols : symbols.take_front(kMostListed))
    text += "\n  " + (all ? demangled(symbol) : brief_name(symbol));
  if (!all && symbols.size() > kMostListed) text += "\n  ... (--all lists every one)";
  return text;
}

std::vector<report::Note> notes_on(llvm::ArrayRef<Miss> misses, int capability, bool all) {
  std::vector<report::Note> notes{{reason_for(misses, capability)}};
  std::set<llvm::StringRef> members;
  for (const Miss& miss : misses)
    for (const Container* container : miss.group->containers)
      if (!container->member.empty()) members.insert(container->member);
  if (!members.empty())
    notes.push_back({listed(formatted("in {0}:", base::counted(members.size(), "member")),
                            std::vector(members.begin(), members.end()), all)});
  const Affected affected = affected_kernels(misses);
  if (!affected.symbols.empty())
    notes.push_back({listed(formatted("affects {0}{1}:", affected.is_complete ? "" : "at least ",
                                      base::counted(affected.symbols.size(), "kernel")),
                            affected.symbols, all)});
  return notes;
}

Finding failure_on(const catalog::Gpu& gpu, const Binary& binary, const Coverage& coverage,
                   llvm::ArrayRef<Miss> misses, const Request& request) {
  const catalog::Verdict& first = misses.front().verdict;
  size_t count = 0;
  std::set<catalog::Target> targets;
  for (const Miss& miss : misses) {
    count += miss.group->containers.size();
    for (const catalog::Image& image : miss.group->images) targets.insert(image.target);
  }
  const std::string what = count == coverage.containers
                               ? "its device code does"
                               : formatted("{0} of its {1} containers of device code {2}", count,
                                           coverage.containers, count == 1 ? "does" : "do");
  Finding finding{.rule = rule_for(first.obstacle),
                  .message = formatted("{0} not load on {1}", what, describe(gpu)),
                  .where = location_of(binary),
                  .notes = notes_on(misses, *gpu.capability, request.all_names),
                  .targets = {targets.begin(), targets.end()}};
  finding.cards = {gpu.name};
  if (first.obstacle != Obstacle::architecture)
    finding.message += " under driver " + catalog::to_driver_string(*request.platform.driver);
  const auto newest =
      std::ranges::max(misses, {}, [](const Miss& miss) { return miss.verdict.driver_needed; });
  if (first.obstacle == Obstacle::architecture && is_nvidia_library(binary.name)) {
    const std::string range = catalog::toolkit_range({*gpu.capability});
    finding.notes.push_back({formatted("install {0} release of this library of NVIDIA's{1}",
                                       *gpu.capability < targets.begin()->capability ? "an older" : "a newer",
                                       range.empty() ? "" : ", made for " + range)});
    return finding;
  }
  finding.notes.push_back({cure_for(newest.verdict, *gpu.capability, request.platform.toolkit)});
  if (first.obstacle == Obstacle::architecture && llvm::StringRef(binary.name).contains('!'))
    finding.notes.push_back(
        {"if the package is not yours, install a build of it that covers this card; "
         "a newer driver or toolkit on this machine will not help"});
  return finding;
}

}  // namespace

Affected affected_kernels(llvm::ArrayRef<Miss> misses) {
  Affected affected;
  for (const Miss& miss : misses)
    for (const Container* container : miss.group->containers) {
      llvm::append_range(affected.symbols, container->names);
      affected.is_complete &= container->is_named;
    }
  affected.is_complete &= std::erase(affected.symbols, "") == 0;  // some libraries blank their names
  llvm::sort(affected.symbols);
  affected.symbols.erase(llvm::unique(affected.symbols), affected.symbols.end());
  return affected;
}

std::string cure_for(const catalog::Verdict& verdict, int capability,
                     std::optional<catalog::Version> toolkit) {
  const catalog::Target own{capability};
  const std::string flag = formatted("-gencode arch={0},code={1}",
                                     to_string(catalog::virtual_target(own), "compute_"), to_string(own));
  if (verdict.obstacle == Obstacle::architecture) {
    if (toolkit && !catalog::accepts(*toolkit, own))
      return catalog::coverage_cure(capability, toolkit, catalog::BuildSystem::nvcc);
    const std::string range = catalog::toolkit_range(own);
    return formatted("rebuild it with {0} added{1}", flag, range.empty() ? "" : " (" + range + ")");
  }
  const std::string update = verdict.driver_needed
                                 ? formatted("update the driver to {0} or newer", *verdict.driver_needed)
                                 : "update the driver";
  if (verdict.obstacle == Obstacle::ptx_too_new)
    return formatted("{0}, or rebuild it with {1} added, as a cubin needs no PTX compiler", update, flag);
  catalog::Image repacked = *verdict.image;
  repacked.zstd = false;
  if (catalog::driver_needed(repacked) < verdict.driver_needed)
    return update + ", or rebuild it without -compress-mode";
  return update + ", or rebuild it with an older toolkit";
}

Rule rule_for(Obstacle obstacle) {
  if (obstacle == Obstacle::ptx_too_new) return Rule::ptx_too_new;
  return obstacle == Obstacle::driver_too_old ? Rule::driver_too_old : Rule::gpu_not_covered;
}

void Findings::add(const Binary& binary, const Inventory& inventory) {
  for (const std::string& problem : binary.problems)
    findings_.push_back({{.rule = report::Rule::incomplete_analysis,
                          .message = problem,
                          .where = location_of(binary),
                          .severity = report::Severity::error},
                         {}});
  if (!inventory.has_code) return;
  for (const catalog::Gpu& gpu : request_.platform.gpus) add_card(binary, inventory, gpu);
  if (request_.platform.gpus.empty() && request_.platform.driver)
    add_driver(binary, inventory, *request_.platform.driver);
}

void Findings::add_card(const Binary& binary, const Inventory& inventory, const catalog::Gpu& gpu) {
  const Coverage coverage = judge(inventory, *gpu.capability, request_.platform.driver);
  std::optional<Family> family;
  if (const auto path = without_targets(binary.name); path && !binary.is_named && !strict_)
    family = {*path, *gpu.capability};
  if (family && (coverage.result == Result::native || coverage.result == Result::jit))
    served_.insert(*family);
  if (coverage.result == Result::unknown && strict_ && !inventory.is_damaged)
    findings_.push_back(
        {{.rule = report::Rule::incomplete_analysis,
          .message = formatted("cannot tell whether it loads on {0}: {1}", describe(gpu), coverage.reason),
          .where = location_of(binary)},
         {}});
  std::map<Obstacle, std::vector<Miss>> by_obstacle;
  for (const Miss& miss : coverage.misses) by_obstacle[miss.verdict.obstacle].push_back(miss);
  for (const auto& [obstacle, misses] : by_obstacle)
    findings_.emplace_back(failure_on(gpu, binary, coverage, misses, request_), family);
}

// With no card named, only a driver under which the binary runs on none at all is a failure.
void Findings::add_driver(const Binary& binary, const Inventory& inventory, catalog::Version driver) {
  std::optional<std::pair<int, catalog::Verdict>> stopped;
  for (const Generation& generation : generations_for(inventory)) {
    const Coverage coverage = judge(inventory, generation.capability, driver);
    if (coverage.misses.empty()) return;
    const catalog::Verdict& verdict = coverage.misses.front().verdict;
    if (!stopped && verdict.obstacle != Obstacle::architecture) stopped = {generation.capability, verdict};
  }
  if (!stopped) return;
  const auto& [capability, verdict] = *stopped;
  findings_.push_back(
      {{.rule = rule_for(verdict.obstacle),
        .message = "its device code loads on no card under driver " + catalog::to_driver_string(driver),
        .where = location_of(binary),
        .notes = {{verdict.reason}, {cure_for(verdict, capability, request_.platform.toolkit)}}},
       {}});
}

std::vector<Finding> Findings::take() {
  std::vector<Finding> result;
  for (const catalog::Gpu& gpu : request_.platform.gpus) {
    const auto& driver = request_.platform.driver;
    const auto problem = driver ? catalog::driver_problem_with_card(*driver, *gpu.capability) : std::nullopt;
    if (problem)
      result.push_back({.rule = problem->too_old ? Rule::driver_too_old : Rule::driver_mismatch,
                        .message = problem->why,
                        .notes = {{problem->cure}}});
  }
  for (auto& [finding, family] : findings_)
    if (!family || !served_.contains(*family)) result.push_back(std::move(finding));
  findings_.clear();
  return result;
}

}  // namespace kernfit::binary
