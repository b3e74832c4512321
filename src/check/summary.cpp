#include "check/summary.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/advice.h"
#include "catalog/target_set.h"
#include "catalog/toolkits.h"
#include "check/card_table.h"
#include "check/cuda_unit.h"

namespace kernfit::check {
namespace {

using catalog::Target;
using catalog::TargetSet;
using flags::TargetOrigin;
using Targets = std::vector<Target>;

constexpr const char* kCoverageNames[] = {"full", "partial", "failed"};
constexpr size_t kMaxSummaryLines = 8;

struct Source {
  const flags::Unit& unit;
  const Outcome& outcome;
};

std::vector<std::string> names(const Targets& targets) {
  std::vector<std::string> result;
  for (const Target target : targets) result.push_back(to_string(target));
  return result;
}

std::string place(const report::Location& where) {
  return base::display_path(where.file) + (where.line ? ":" + std::to_string(where.line) : "");
}

// Code that fails to build whatever the target supports none.
std::optional<Targets> supports_of(const Outcome& outcome) {
  const auto stops_every_build = [](const report::Finding& finding) {
    return severity_of(finding) == report::Severity::error &&
           info(finding.rule).concern == report::Concern::build && finding.targets.empty() &&
           finding.cards.empty() && !finding.needs;
  };
  return outcome.supports && llvm::any_of(outcome.findings, stops_every_build) ? Targets() : outcome.supports;
}

llvm::json::Object to_json(const Source& source) {
  const flags::BuildTargets& build = source.unit.targets;
  llvm::json::Object object{{"file", report::json_text(base::relative_path(source.unit.file))},
                            {"analysis", kCoverageNames[static_cast<size_t>(source.outcome.coverage())]},
                            {"targets", names(built_for(build))},
                            {"origin", report::json_text(origin_of(build))},
                            {"supports", nullptr}};
  if (!build.configuration.empty()) object["configuration"] = report::json_text(build.configuration);
  if (!build.unknown_reason.empty()) object["reason"] = report::json_text(build.unknown_reason);
  if (const auto supports = supports_of(source.outcome)) object["supports"] = names(*supports);
  if (!source.outcome.unexamined.empty()) object["unexamined"] = names(source.outcome.unexamined);
  if (source.outcome.floor.line) object["floor"] = report::json_text(place(source.outcome.floor));
  return object;
}

std::string describe_build(const flags::BuildTargets& build) {
  const Targets targets = built_for(build);
  if (build.origin == TargetOrigin::unknown) return "targets unknown";
  return formatted("built for {0} ({1}{2}{3})",
                   targets.empty() ? "no known target" : llvm::join(names(targets), " "), origin_of(build),
                   build.configuration.empty() ? "" : ", ", build.configuration);
}

// Nothing unless the code is known to fail on some of the toolkit's targets, and to work on others.
std::string describe_support(const Outcome& outcome, TargetSet accepted) {
  const TargetSet supported(supports_of(outcome).value_or(Targets()));
  const TargetSet failing = accepted - supported - TargetSet(outcome.unexamined);
  if (supported.empty() || failing.empty()) return "";
  std::string text = "; the code supports " + to_string(supported);
  if (!outcome.unexamined.empty())
    text = (accepted - failing).lowest() > failing.list().back()
               ? formatted("; the code needs {0} or later", to_string(*(accepted - failing).lowest()))
               : "; the code does not support " + to_string(failing);
  return outcome.floor.line ? formatted("{0} (floor set by {1})", text, place(outcome.floor)) : text;
}

// One line for each group of files of which the same is true.
std::string describe_targets(const std::vector<Source>& sources, const catalog::Platform& platform) {
  llvm::MapVector<std::string, std::vector<llvm::StringRef>, std::map<std::string, unsigned>> groups;
  const TargetSet accepted(catalog::targets_of(catalog::nearest_toolkit(toolkit_of(platform)).version));
  std::string cure;
  for (const auto& [unit, outcome] : sources) {
    if (!unit.is_cuda_file()) continue;
    std::vector<llvm::StringRef>& files =
        groups[describe_build(unit.targets) + describe_support(outcome, accepted)];
    if (files.empty() || files.back() != unit.file) files.emplace_back(unit.file);
    if (cure.empty()) cure = unit.targets.unknown_reason;
  }
  auto lines = groups.takeVector();
  std::ranges::stable_sort(lines, std::greater(), [](const auto& group) { return group.second.size(); });
  std::string text;
  for (const auto& [description, files] : llvm::ArrayRef(lines).take_front(kMaxSummaryLines))
    text += formatted("{0}: {1}\n",
                      files.size() == 1 ? base::display_path(files[0]) : base::counted(files.size(), "file"),
                      description);
  if (lines.size() > kMaxSummaryLines)
    text += formatted("... and {0}; --format json lists every file\n",
                      base::counted(lines.size() - kMaxSummaryLines, "more group"));
  return cure.empty() ? text : formatted("{0}Where targets are unknown: {1}\n", text, cure);
}

std::string describe_skipped(const Skipped& skipped) {
  std::string text;
  for (const auto& [kind, files] : skipped.files)
    text += formatted("Not checked: {0}, in {1}{2}.\n", kind, base::display_path(files.front()),
                      files.size() > 1 ? " and " + base::counted(files.size() - 1, "more file") : "");
  return text;
}

std::string describe_findings(const std::vector<report::Finding>& findings) {
  if (findings.empty()) return "no findings";
  const size_t fixable = llvm::count_if(findings, [](const report::Finding& finding) {
    return finding.fix && !finding.fix->edits.empty() && finding.fix->safety <= report::Safety::rounding;
  });
  const size_t errors = llvm::count_if(findings, [](const report::Finding& finding) {
    return severity_of(finding) == report::Severity::error;
  });
  std::vector<std::string> counts;
  if (errors) counts.push_back(base::counted(errors, "error"));
  if (errors < findings.size()) counts.push_back(base::counted(findings.size() - errors, "warning"));
  return base::join_words(counts) + (fixable ? formatted(", {0} fixable with --fix", fixable) : "");
}

}  // namespace

Targets built_for(const flags::BuildTargets& build) {
  std::set<Target> targets;
  for (const flags::TargetEntry& entry : build.entries)
    for (const catalog::Image& image : entry.images) targets.insert(image.target);
  return {targets.begin(), targets.end()};
}

std::string origin_of(const flags::BuildTargets& build) {
  if (build.origin == TargetOrigin::build_file) return place(build.where);
  if (build.origin == TargetOrigin::flags) return "flag";
  return build.origin == TargetOrigin::nvcc_default ? "nvcc default" : "unknown";
}

void summarise(const Snapshot& snapshot, const Skipped& skipped, const catalog::Platform& platform,
               report::Report& report) {
  const std::vector<Analysed>& results = snapshot.results;
  std::vector<Source> sources;
  std::map<llvm::StringRef, Coverage> files;
  llvm::json::Array listed;
  for (const auto& [unit, result] : llvm::zip(snapshot.sources.units, results)) {
    if (unit.place == flags::Place::elsewhere) continue;
    if (result.left_out) continue;
    const Source source{unit, (result.includer ? results[*result.includer] : result).outcome};
    files[unit.file] = std::max(files[unit.file], source.outcome.coverage());
    listed.push_back(to_json(source));
    if (!result.includer) sources.push_back(source);
  }
  for (const std::string& file : snapshot.sources.cuda_users)
    if (base::has_extension(file, base::kCExtensions) || llvm::is_contained(snapshot.sources.roots, file))
      files.try_emplace(file, Coverage::full);
  std::array<size_t, std::size(kCoverageNames)> counts{};
  for (const auto& [file, coverage] : files) ++counts[static_cast<size_t>(coverage)];
  const auto [full, partial, failed] = counts;
  report.fields["files"] = llvm::json::Object{{"full", full}, {"partial", partial}, {"failed", failed}};
  llvm::json::Array unread;
  for (const auto& [kind, list] : skipped.files)
    for (const std::string& file : list)
      unread.push_back(llvm::json::Object{{"file", report::json_text(base::relative_path(file))},
                                          {"kind", report::json_text(kind)}});
  report.fields["skipped"] = std::move(unread);
  report.fields["sources"] = std::move(listed);

  const std::string gaps =
      partial + failed ? formatted(" ({0} in full, {1} in part, {2} not at all)", full, partial, failed) : "";
  std::set<std::string> notes;
  for (const flags::Unit& unit : snapshot.sources.units)
    if (const auto toolkit = unit.targets.toolkit ? unit.targets.toolkit : platform.toolkit;
        toolkit && platform.toolkit_assumed)
      notes.insert(catalog::newer_toolkit_note(*toolkit));
  for (const std::string& note : notes) report.summary += note.empty() ? "" : note + ".\n";
  report.summary += describe_targets(sources, platform) + card_table(snapshot, platform, report) +
                    describe_skipped(skipped) +
                    formatted("Checked {0}{1}: {2}.\n", base::counted(files.size(), "file"), gaps,
                              describe_findings(report.findings));
}

}  // namespace kernfit::check
