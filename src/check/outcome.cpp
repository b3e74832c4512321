#include "check/outcome.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using report::Finding;

auto identity(const Finding& finding) {
  const bool by_place = finding.where.length > 0 && info(finding.rule).one_per == report::OnePer::place;
  return std::tuple(llvm::StringRef(finding.where.file), finding.where.line, finding.where.column,
                    finding.rule, by_place ? "" : llvm::StringRef(finding.message));
}

// A mask that asks for the active lanes suits every caller, and a ballot also suits one that brings all
// lanes.
int generality_of_mask(const report::Fix& fix) {
  const auto writes = [&](llvm::StringRef text) {
    return llvm::any_of(fix.edits,
                        [&](const report::Edit& edit) { return llvm::StringRef(edit.text).contains(text); });
  };
  return writes("__activemask()") ? 2 : writes(" = __ballot_sync(") ? 1 : 0;
}

void absorb(Finding& kept, const Finding& other) {
  llvm::append_range(kept.targets, other.targets);
  llvm::sort(kept.targets);
  kept.targets.erase(llvm::unique(kept.targets), kept.targets.end());
  for (const std::string& card : other.cards)
    if (!llvm::is_contained(kept.cards, card)) kept.cards.push_back(card);
  llvm::append_range(kept.also_at, other.also_at);
  if (!kept.fix) return;
  // A function in a header may have callers with different lanes.
  if (other.fix && generality_of_mask(*other.fix) != generality_of_mask(*kept.fix)) {
    if (generality_of_mask(*other.fix) > generality_of_mask(*kept.fix)) kept.fix = other.fix;
  } else if (!other.fix || other.fix->edits != kept.fix->edits) {
    withdraw_fix(kept, "no one fix suits every way in which this code is compiled");
  } else if (other.fix->safety > kept.fix->safety) {
    kept.fix = other.fix;
  }
}

}  // namespace

Coverage Outcome::coverage() const {
  if (failed) return Coverage::failed;
  const auto is_gap = [](const Finding& finding) {
    return info(finding.rule).concern == report::Concern::coverage;
  };
  return llvm::any_of(findings, is_gap) ? Coverage::partial : Coverage::full;
}

Outcome failed_outcome(const std::string& file, const std::string& cause) {
  return {
      .findings = {{report::Rule::incomplete_analysis, "this file was not analysed: " + cause, {file, 1, 1}}},
      .failed = true};
}

void merge_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, identity);
  std::vector<Finding> merged;
  for (Finding& finding : findings) {
    if (!merged.empty() && identity(merged.back()) == identity(finding))
      absorb(merged.back(), finding);
    else
      merged.push_back(std::move(finding));
  }
  findings = std::move(merged);
}

void keep_first_incomplete(std::vector<report::Finding>& findings) {
  bool seen = false;
  llvm::erase_if(findings, [&](const report::Finding& finding) {
    return finding.rule == report::Rule::incomplete_analysis && std::exchange(seen, true);
  });
}

}  // namespace kernfit::check
