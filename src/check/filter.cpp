#include "check/filter.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "config/nolint.h"
#include "edits/shared.h"

namespace kernfit::check {

bool Filter::reports(report::Rule rule, llvm::StringRef file) const {
  return rules.contains(rule) && !excluded.covers(file) &&
         llvm::none_of(ignored_by_path, [&](const auto& ignored) {
           return ignored.second.contains(rule) && ignored.first.covers(file);
         });
}

Hidden Filter::apply(std::vector<report::Finding>& findings, const base::FileStore& store) {
  std::vector<report::Finding> narrowing;
  llvm::copy_if(findings, std::back_inserter(narrowing),
                [](const report::Finding& finding) { return info(finding.rule).narrows; });
  std::erase_if(findings,
                [&](const report::Finding& finding) { return !reports(finding.rule, finding.where.file); });
  Hidden hidden{.by_comments = config::remove_silenced(findings, store)};
  if (baseline && !updates_baseline) hidden.by_baseline = baseline->remove_accepted(findings, store);
  scope.withdraw_fixes_outside(findings);
  edits::withdraw_fixes_shared_with_hidden(narrowing, findings);
  return hidden;
}

llvm::Error Filter::finish(report::Report& report, llvm::ArrayRef<std::string> checked) {
  auto [silenced, accepted] = apply(report.findings, report.store);
  if (updates_baseline) {
    baseline->replace(report.findings, report.store, [&](const config::Baseline::Entry& entry) {
      const std::optional<report::Rule> rule = report::find_rule(entry.rule);
      return (!rule || reports(*rule, entry.file)) && llvm::binary_search(checked, entry.file);
    });
    if (llvm::Error error = baseline->write()) return error;
    accepted = std::exchange(report.findings, {}).size();
  }
  report.fields["hidden"] = llvm::json::Object{{"nolint", silenced}, {"baseline", accepted}};
  if (silenced) report.summary += formatted("Comments silence {0}.\n", base::counted(silenced, "finding"));
  if (accepted || updates_baseline)
    report.summary += formatted("The baseline {0} {1} {2}.\n", base::display_path(baseline->path()),
                                updates_baseline ? "now accepts" : "accepts",
                                base::counted(updates_baseline ? baseline->size() : accepted, "finding"));
  return llvm::Error::success();
}

}  // namespace kernfit::check
