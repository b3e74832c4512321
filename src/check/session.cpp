#include "check/session.h"

#include "builds/edit/verifier.h"
#include "check/summary.h"

namespace kernfit::check {

Session::Session(builds::BuildQuery query, Filter filter, AnalysisOptions options)
    : filter_(std::move(filter)), pipeline_(std::move(query), filter_.excluded, std::move(options)) {}

llvm::Error Session::analyse(const base::FileStore& store) {
  written_ = {};
  return pipeline_.run(store).moveInto(snapshot_);
}

llvm::Expected<Repair> Session::repair(report::Safety limit) {
  return check::repair(pipeline_, filter_, snapshot_, limit);
}

llvm::Error Session::write(Repair repair) {
  if (llvm::Error error = edits::write(repair.drafts)) return error;
  snapshot_ = std::move(repair.snapshot);
  written_ = std::move(repair);
  return llvm::Error::success();
}

llvm::Expected<report::Report> Session::report() {
  report::Report report{.findings = pipeline_.findings_of(snapshot_), .store = snapshot_.store};
  written_.explain_refusals(report.findings);
  if (llvm::Error error = filter_.finish(report, snapshot_.sources.roots)) return error;
  builds::EditVerifier(pipeline_.query(snapshot_.store), snapshot_.sources.build_files)
      .withdraw_failing_fixes(report.findings);
  summarise(snapshot_.sources.units, snapshot_.results, report);
  return report;
}

}  // namespace kernfit::check
