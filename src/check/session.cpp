#include "check/session.h"

#include "check/build_verifier.h"
#include "check/causes.h"
#include "check/split_characters.h"
#include "check/summary.h"
#include "config/nolint.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

// Those of which the run knows every finding: a header outside the named paths may have more through others.
std::vector<std::string> files_checked(const Snapshot& snapshot) {
  std::set<std::string> files(snapshot.sources.files.begin(), snapshot.sources.files.end());
  for (const Analysed& result : snapshot.results)
    for (const std::string& file : result.files_read)
      if (snapshot.sources.is_named(file)) files.insert(file);
  return {files.begin(), files.end()};
}

std::vector<std::string> files_read_in_full(const Snapshot& snapshot) {
  std::set<std::string> read(snapshot.sources.build_files.begin(), snapshot.sources.build_files.end());
  std::set<std::string> in_part;
  for (const Analysed& result : snapshot.results)
    (result.outcome.coverage() == Coverage::full ? read : in_part)
        .insert(result.files_read.begin(), result.files_read.end());
  std::vector<std::string> files = files_checked(snapshot);
  std::erase_if(files,
                [&](const std::string& file) { return !read.contains(file) || in_part.contains(file); });
  return files;
}

}  // namespace

Session::Session(builds::BuildQuery query, Filter filter, AnalysisOptions options)
    : platform_(query.platform),
      filter_(std::move(filter)),
      pipeline_(std::move(query), filter_.excluded, std::move(options)) {}

void Session::allow_trial_build() {
  if (filter_.rules.contains(report::Rule::build_fails)) pipeline_.allow_trial_build();
}

llvm::Error Session::analyse(const base::FileStore& store) {
  if (llvm::Error error = read_builds(store)) return error;
  analyse_units(store);
  return llvm::Error::success();
}

llvm::Error Session::read_builds(const base::FileStore& store) {
  return pipeline_.read_builds(store).moveInto(snapshot_);
}

void Session::analyse_units(const base::FileStore& store) {
  written_ = {};
  snapshot_.store = store;
  snapshot_.results = pipeline_.analyse(snapshot_.sources.units, snapshot_.sources, store);
}

std::vector<std::string> Session::includers_of(const std::string& file) {
  return pipeline_.other_includers(snapshot_, {file});
}

llvm::Expected<Repair> Session::repair(report::Safety limit, const std::set<FindingId>* only) {
  return check::repair(pipeline_, filter_, snapshot_, limit, only);
}

llvm::Error Session::write(Repair repair) {
  if (llvm::Error error = edits::write(repair.drafts)) return error;
  adopt(std::move(repair));
  return llvm::Error::success();
}

llvm::Expected<Verified> Session::write_verified(report::Safety limit, const Verification& verification) {
  auto verified = check::write_verified([&](const std::set<FindingId>* only) { return repair(limit, only); },
                                        verification);
  if (verified) adopt(verified->repair);
  return verified;
}

void Session::adopt(Repair repair) {
  snapshot_ = std::move(repair.snapshot);
  written_ = std::move(repair);
}

llvm::Expected<report::Report> Session::report(Offer offer) {
  report::Report report{.findings = pipeline_.findings_of(snapshot_), .store = snapshot_.store};
  pipeline_.try_build(snapshot_, report.findings);
  written_.explain_refusals(report.findings);
  const Skipped skipped = find_skipped(snapshot_, filter_.excluded);
  llvm::append_range(report.findings, skipped.findings);
  std::set<std::string> parsed;
  for (const Analysed& result : snapshot_.results)
    parsed.insert(result.files_read.begin(), result.files_read.end());
  for (const std::string& file : parsed)
    llvm::append_range(report.findings, split_characters(file, snapshot_.store.read_or_empty(file)));
  if (filter_.rules.contains(report::Rule::unused_nolint))
    llvm::append_range(report.findings, config::unused_silences(files_read_in_full(snapshot_),
                                                                report.findings, snapshot_.store));
  merge_findings(report.findings);
  if (llvm::Error error = filter_.finish(report, files_checked(snapshot_))) return error;
  for (report::Finding& finding : report.findings)
    if (!offer.only_in.empty() && finding.where.file != offer.only_in) finding.fix.reset();
  BuildVerifier(pipeline_.query(snapshot_.store), snapshot_).withdraw_failing_fixes(report.findings);
  if (offer.exact) {
    consult_other_includers(pipeline_, snapshot_, report.findings);
    if (llvm::Error error = try_added_targets(pipeline_, filter_, snapshot_, report.findings)) return error;
  }
  keep_one_finding_per_cause(report.findings, snapshot_.sources.units, snapshot_.results);
  summarise(snapshot_, skipped, platform_, report);
  return report;
}

}  // namespace kernfit::check
