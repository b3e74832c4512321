#include "server/document.h"

#include <llvm/Support/Path.h>

#include "base/error.h"
#include "base/file_kinds.h"
#include "check/card_table.h"
#include "check/summary.h"
#include "config/settings.h"
#include "report/rule_ids.h"

namespace kernfit::server {
namespace {

std::vector<BuiltAs> builds_of(const check::Session& session, const check::Findings& findings) {
  std::vector<BuiltAs> builds;
  const check::Snapshot& snapshot = session.snapshot();
  for (const check::Component& component : check::components_of(snapshot)) {
    BuiltAs& built =
        builds.emplace_back(check::origin_of(component.targets), check::images_of(component.targets));
    for (const auto& [unit, result] : llvm::zip(snapshot.sources.units, snapshot.results))
      if (&unit.targets == &component.targets && result.outcome.unexamined.empty())
        built.supports = result.outcome.supports;
    for (const catalog::Gpu& card : session.platform().gpus)
      built.verdicts.push_back(card.name + ": " +
                               to_string(verdict_for(component, card, session.platform(), findings)));
  }
  return builds;
}

}  // namespace

size_t Review::count_parse_errors() const {
  size_t count = 0;
  for (const report::Finding& finding : findings)
    if (info(finding.rule).is_parse_error) count += 1 + finding.also_at.size();
  return count;
}

Document::Document(std::string path, const MakeSession& make_session, const base::FileStore& store)
    : path_(std::move(path)) {
  if (llvm::Error error = open(make_session, store)) {
    error_ = llvm::toString(std::move(error));
    session_.reset();
  }
}

llvm::Error Document::open_at(const std::string& root, const MakeSession& make_session,
                              const base::FileStore& store) {
  auto session = make_session(root, store);
  if (!session) return session.takeError();
  session_.emplace(std::move(*session));
  return session_->read_builds(store);
}

llvm::Error Document::open(const MakeSession& make_session, const base::FileStore& store) {
  if (llvm::Error error = open_at(path_, make_session, store)) return error;
  const auto units = [&]() -> llvm::ArrayRef<flags::Unit> { return session_->snapshot().sources.units; };
  is_build_file_ =
      !config::is_settings_file(path_) && llvm::is_contained(session_->snapshot().sources.build_files, path_);
  if (is_build_file_) {
    // Most build files serve the folder that they lie in. One that another includes may serve any.
    if (llvm::Error error = open_at(llvm::sys::path::parent_path(path_).str(), make_session, store))
      return error;
    return units().empty() ? open_at(edits::project_of(path_), make_session, store) : llvm::Error::success();
  }
  const bool is_compiled = llvm::any_of(units(), [](const flags::Unit& unit) {
    return unit.flags.complete || unit.place == flags::Place::strings;
  });
  if (is_compiled || (units().empty() && !base::has_extension(path_, base::kHeaderExtensions)))
    return llvm::Error::success();
  const std::vector<std::string> includers = session_->includers_of(path_);
  if (includers.empty()) return llvm::Error::success();
  const auto open_one =
      llvm::find_if(includers, [&](const std::string& file) { return store.overlay(file); });
  return open_at(open_one != includers.end() ? *open_one : includers.front(), make_session, store);
}

bool Document::depends_on(const std::string& file) const {
  if (!session_ || config::is_settings_file(file)) return true;
  return file != path_ && llvm::is_contained(session_->snapshot().sources.build_files, file);
}

Review Document::review(const base::FileStore& store) {
  if (!session_) return failed_review(path_, error_);
  auto review = try_review(store);
  return review ? std::move(*review) : failed_review(path_, llvm::toString(review.takeError()));
}

llvm::Expected<Review> Document::try_review(const base::FileStore& store) {
  // Whether a host file holds kernels, and with which options, depends on its text.
  const std::vector<flags::Unit>& units = session_->snapshot().sources.units;
  if (is_build_file_ || units.empty() ||
      llvm::any_of(units, [](const flags::Unit& unit) { return unit.place == flags::Place::strings; }))
    if (llvm::Error error = session_->read_builds(store)) return error;
  if (!is_build_file_) session_->analyse_units(store);
  auto report = session_->report({.only_in = path_});
  if (!report) return report.takeError();

  Review review{std::move(report->findings)};
  // Editors send all kinds of file, and need not hear which of them hold no CUDA or OpenCL.
  std::erase_if(review.findings, [&](const report::Finding& finding) {
    return is_build_file_ ? finding.where.file != path_ : units.empty() && finding.where.line == 0;
  });
  for (const check::Analysed& result : session_->snapshot().results) {
    review.files_read.insert(result.files_read.begin(), result.files_read.end());
    llvm::copy_if(result.parses, std::back_inserter(review.parses),
                  [&](const frontend::ParseRecipe& parse) { return parse.path == path_; });
  }
  review.builds = builds_of(*session_, review.findings);
  return review;
}

// An error about this very file begins "name:line: ".
Review failed_review(const std::string& file, const std::string& cause) {
  unsigned line = 1;
  if (llvm::StringRef rest = cause; rest.consume_front(base::display_path(file) + ":"))
    rest.consumeInteger(10, line);
  return {{{.rule = report::Rule::incomplete_analysis,
            .message = cause,
            .where = {file, line, 1},
            .severity = report::Severity::error}}};
}

llvm::Expected<edits::Drafts> Document::fix_all(const base::FileStore& store) {
  if (!session_) return failure("{0}", error_);
  if (llvm::Error error = session_->analyse(store)) return error;
  auto report = session_->report({});
  if (!report) return report.takeError();
  std::set<check::FindingId> own;
  for (const report::Finding& finding : report->findings)
    if (finding.where.file == path_) own.insert(check::id_of(finding));
  auto repair = session_->repair(report::Safety::rounding, &own);
  if (!repair) return repair.takeError();
  return std::move(repair->drafts);
}

}  // namespace kernfit::server
