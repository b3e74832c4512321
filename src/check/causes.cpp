#include "check/causes.h"

#include <llvm/ADT/StringMap.h>

#include "base/error.h"
#include "base/jobs/serial.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using report::Finding;
using report::Rule;

// A missing header or name is one cause wherever it is met. Any other error is tied to its place.
std::string cause_of(const Finding& finding) {
  const llvm::StringRef message = finding.message;
  const bool is_absence = message.contains("was not found") || message.contains("undeclared identifier") ||
                          message.contains("unknown type name");
  std::string cause = finding.message;
  if (!is_absence)
    return cause + base::to_bytes(finding.where.file, finding.where.line, finding.where.column);
  for (const report::Note& note : finding.notes)
    if (note.text.starts_with("also missing")) cause += note.text;
  return cause;
}

auto place_of(const Finding& finding) { return std::pair(finding.where.file, finding.where.line); }

}  // namespace

void keep_one_finding_per_cause(std::vector<Finding>& findings, llvm::ArrayRef<flags::Unit> units,
                                llvm::ArrayRef<Analysed> results) {
  llvm::StringMap<std::set<llvm::StringRef>> affected;
  for (const auto& [unit, result] : llvm::zip(units, results))
    for (const Finding& finding : result.outcome.findings)
      if (finding.rule == Rule::incomplete_analysis) affected[cause_of(finding)].insert(unit.file);
  std::set<std::pair<std::string, unsigned>> explained;
  for (const Finding& finding : findings)
    if (finding.rule == Rule::removed_api || finding.rule == Rule::toolkit_too_old)
      explained.insert(place_of(finding));

  std::set<report::Location> gaps;
  for (const Finding& finding : findings)
    if (finding.rule == Rule::incomplete_analysis) gaps.insert(finding.where);
  const auto follows_from_gap = [&](const report::Note& note) { return gaps.contains(note.where); };

  std::vector<Finding> kept;
  llvm::StringMap<size_t> first;
  for (Finding& finding : findings) {
    if (finding.rule == Rule::incomplete_analysis) {
      if (llvm::any_of(finding.notes, follows_from_gap)) continue;
      const std::string cause = cause_of(finding);
      if (explained.contains(place_of(finding)) && !llvm::StringRef(cause).contains("also missing")) continue;
      if (const auto [earlier, is_new] = first.try_emplace(cause, kept.size()); !is_new) {
        kept[earlier->second].also_at.push_back(finding.where);
        continue;
      }
      if (const size_t count = affected[cause].size(); count > 1)
        finding.notes.insert(finding.notes.begin(), {formatted("this affects {0} files", count)});
    }
    kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace kernfit::check
