#include "check/card_table.h"

#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/text.h"
#include "binary/findings.h"
#include "check/summary.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using catalog::Load;
using report::Rule;
using Row = std::vector<std::string>;

constexpr size_t kMaxRows = 12;

// Whether a finding keeps the component from building, or from working on this card. Those about loading are
// left to catalog::loads, which speaks of one card at a time.
bool stops(const report::Finding& finding, const Component& component, const catalog::Gpu& card) {
  if (llvm::is_contained({Rule::gpu_not_covered, Rule::ptx_too_new, Rule::driver_too_old}, finding.rule) ||
      severity_of(finding) != report::Severity::error)
    return false;
  const auto is_on_line_of = [&](const report::Location& setting) {
    return setting.file == finding.where.file && setting.line == finding.where.line;
  };
  if (!component.files.contains(finding.where.file) && !is_on_line_of(component.targets.where) &&
      llvm::none_of(component.targets.entries,
                    [&](const flags::TargetEntry& entry) { return is_on_line_of(entry.where); }))
    return false;
  // One pass that does not compile leaves no binary for any card.
  const bool stops_a_pass = finding.rule == Rule::feature_unavailable &&
                            llvm::any_of(component.targets.entries, [&](const flags::TargetEntry& entry) {
                              return llvm::any_of(entry.passes, [&](catalog::Target pass) {
                                return llvm::is_contained(finding.targets, pass);
                              });
                            });
  return stops_a_pass || finding.cards.empty() || llvm::is_contained(finding.cards, card.name);
}

// "src/a.cu (Makefile:3)", or "src/, 12 files (Makefile:3, Release)".
std::string name_of(const Component& component) {
  llvm::StringRef common = *component.sources.begin();
  while (!common.empty() && !base::is_within(*component.sources.rbegin(), common))
    common = llvm::sys::path::parent_path(common);
  std::string name = base::display_path(common);
  if (component.sources.size() > 1) name += formatted("/, {0} files", component.sources.size());
  const std::string& configuration = component.targets.configuration;
  return formatted("{0} ({1}{2}{3})", name, origin_of(component.targets), configuration.empty() ? "" : ", ",
                   configuration);
}

std::string aligned(llvm::ArrayRef<Row> rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows)
    for (auto&& [width, cell] : llvm::zip(widths, row)) width = std::max(width, cell.size());
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (const auto& [width, cell] : llvm::zip(widths, row))
      line += cell + std::string(width + 2 - cell.size(), ' ');
    text += llvm::StringRef(line).rtrim().str() + "\n";
  }
  return text;
}

}  // namespace

std::vector<catalog::Image> images_of(const flags::BuildTargets& targets) {
  std::vector<catalog::Image> images;
  for (const flags::TargetEntry& entry : targets.entries) llvm::append_range(images, entry.images);
  return images;
}

std::vector<Component> components_of(const Snapshot& snapshot) {
  std::vector<Component> components;
  std::map<std::tuple<std::string, std::string, std::vector<catalog::Image>>, size_t> indices;
  for (const auto& [unit, result] : llvm::zip(snapshot.sources.units, snapshot.results)) {
    if (!unit.is_cuda_file() || result.includer) continue;
    const auto [index, is_new] = indices.try_emplace(
        {origin_of(unit.targets), unit.targets.configuration, images_of(unit.targets)}, components.size());
    Component& component = is_new ? components.emplace_back(unit.targets) : components[index->second];
    component.sources.insert(unit.file);
    component.files.insert(unit.file);
    component.files.insert(result.files_read.begin(), result.files_read.end());
    component.read_in_full &= result.outcome.coverage() == Coverage::full;
  }
  return components;
}

CardVerdict verdict_for(const Component& component, const catalog::Gpu& card,
                        const catalog::Platform& platform, const Findings& findings) {
  if (!card.capability) return {Load::none, "the card has no CUDA"};
  for (const report::Finding& finding : findings)
    if (stops(finding, component, card)) return {Load::none, info(finding.rule).name.str()};
  const std::vector<catalog::Image> images = images_of(component.targets);
  if (images.empty()) return {Load::unknown, "targets"};
  const catalog::Verdict load = catalog::loads(images, *card.capability, platform.driver);
  if (load.result == Load::none) return {Load::none, info(binary::rule_for(load.obstacle)).name.str()};
  if (!component.read_in_full) return {Load::unknown, "read in part"};
  return {load.result};
}

std::string to_string(const CardVerdict& verdict) {
  constexpr const char* kWords[] = {"runs", "runs through JIT", "unknown", "fails"};
  return kWords[static_cast<size_t>(verdict.result)] + (verdict.why.empty() ? "" : ": " + verdict.why);
}

std::string card_table(const Snapshot& snapshot, const catalog::Platform& platform, report::Report& report) {
  if (platform.gpus.empty()) return "";
  Findings errors;
  llvm::copy_if(report.findings, std::back_inserter(errors), [](const report::Finding& finding) {
    return severity_of(finding) == report::Severity::error;
  });
  Row heading{""};
  for (const catalog::Gpu& card : platform.gpus) heading.push_back(card.name);
  std::vector<Row> rows;
  llvm::json::Array listed;
  for (const Component& component : components_of(snapshot)) {
    Row& row = rows.emplace_back(Row{name_of(component)});
    llvm::json::Array verdicts;
    for (const catalog::Gpu& card : platform.gpus) {
      const CardVerdict verdict = verdict_for(component, card, platform, errors);
      row.push_back(to_string(verdict));
      verdicts.push_back(llvm::json::Object{
          {"gpu", card.name}, {"result", to_string(verdict.result)}, {"reason", verdict.why}});
    }
    listed.push_back(llvm::json::Object{{"name", report::json_text(row.front())},
                                        {"origin", report::json_text(origin_of(component.targets))},
                                        {"verdicts", std::move(verdicts)}});
  }
  report.fields["components"] = std::move(listed);
  if (platform.gpus.size() < 2 || rows.empty()) return "";

  // In a large project, those that fail matter most.
  std::ranges::stable_partition(rows, [](const Row& row) {
    return llvm::any_of(llvm::drop_begin(row),
                        [](llvm::StringRef cell) { return cell.starts_with("fails"); });
  });
  const size_t left_out = rows.size() - std::min(rows.size(), kMaxRows);
  rows.resize(rows.size() - left_out);
  rows.insert(rows.begin(), heading);
  return "\n" + aligned(rows) +
         (left_out
              ? formatted("... and {0}; --format json lists all\n", base::counted(left_out, "more component"))
              : "") +
         "\n";
}

}  // namespace kernfit::check
