#include "check/pipeline.h"

#include "base/file_kinds.h"
#include "check/submodules.h"
#include "frontend/parser/includes.h"
#include "rules/registry.h"

namespace kernfit::check {

Pipeline::Pipeline(builds::BuildQuery query, base::IgnoreList excluded, AnalysisOptions options)
    : query_(std::move(query)),
      excluded_(std::move(excluded)),
      width_(options.width),
      analyser_(std::move(options)) {}

builds::BuildQuery Pipeline::query(const base::FileStore& store) const {
  builds::BuildQuery query = query_;
  query.store = store;
  return query;
}

llvm::Expected<Snapshot> Pipeline::read_builds(const base::FileStore& store) {
  Snapshot snapshot{store};
  if (llvm::Error error = find_sources(query(store), excluded_).moveInto(snapshot.sources)) return error;
  files_around_.reset();
  snapshot.results.resize(snapshot.sources.units.size());
  return snapshot;
}

std::vector<Analysed> Pipeline::analyse(const std::vector<flags::Unit>& units, const Sources& sources,
                                        const base::FileStore& store) {
  return analyser_.analyse(units, store, [&] { return files_around(sources); });
}

Findings Pipeline::findings_of(const Snapshot& snapshot) const {
  Findings findings = snapshot.sources.findings;
  std::vector<const std::optional<std::vector<catalog::Target>>*> supported;
  std::vector<const rules::PublishedFacts*> facts;
  for (const Analysed& result : snapshot.results) {
    for (const report::Finding& finding : result.outcome.findings) {
      findings.push_back(finding);
      if (info(finding.rule).concern == report::Concern::coverage)
        llvm::append_range(findings.back().also_at, result.outcome.audit.errors);
    }
    supported.push_back(&result.outcome.supports);
    facts.push_back(&result.outcome.facts);
  }
  const rules::Project project{query_.platform,
                               snapshot.sources.units,
                               snapshot.store,
                               snapshot.sources.other_commands,
                               snapshot.sources.cuda_users,
                               snapshot.sources.build_files,
                               [&] { return check::files_around(snapshot.sources); },
                               findings};
  llvm::append_range(findings, rules::check_project(project, facts));
  rules::check_builds(project, supported, findings);
  blame_missing_submodules(findings, snapshot.sources, snapshot.store);
  merge_findings(findings);
  return findings;
}

void Pipeline::try_build(const Snapshot& snapshot, Findings& findings) {
  if (trial_) llvm::append_range(findings, trial_->run(query(snapshot.store), snapshot, findings));
}

std::vector<std::string> Pipeline::other_includers(const Snapshot& snapshot,
                                                   const std::set<std::string>& files) {
  // Searching for a name costs much less than following includes.
  const auto names_one = [&](const std::string& file) {
    if (!base::is_c_like(file)) return false;
    const std::string text(snapshot.store.read_or_empty(file));
    return llvm::any_of(files, [&](const std::string& header) {
      return file != header && llvm::StringRef(text).contains(llvm::sys::path::filename(header));
    });
  };
  const auto is_unnamed = [&](const std::string& file) {
    return base::has_extension(file, base::kKernelExtensions) &&
           !llvm::binary_search(snapshot.sources.files, file);
  };
  const std::vector<std::string>& around = files_around(snapshot.sources);
  if (llvm::none_of(around, is_unnamed) || llvm::none_of(around, names_one)) return {};
  frontend::IncludeScanner scanner(snapshot.store);
  std::vector<std::string> includers;
  for (const std::string& file : llvm::make_filter_range(around, is_unnamed)) {
    const auto included = scanner.scan(file, {}, {}).project_files;
    if (llvm::any_of(files, [&](const std::string& header) { return llvm::is_contained(included, header); }))
      includers.push_back(file);
  }
  return includers;
}

std::vector<flags::Unit> Pipeline::units_of(std::vector<std::string> files,
                                            const base::FileStore& store) const {
  if (files.empty()) return {};
  builds::BuildQuery others = query(store);
  others.roots = std::move(files);
  return llvm::expectedToOptional(find_sources(others, {})).value_or(Sources()).units;
}

const std::vector<std::string>& Pipeline::files_around(const Sources& sources) {
  if (!files_around_) files_around_ = check::files_around(sources);
  return *files_around_;
}

}  // namespace kernfit::check
