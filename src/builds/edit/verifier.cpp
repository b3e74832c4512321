#include "builds/edit/verifier.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "builds/readers.h"
#include "report/rule_ids.h"

namespace kernfit::builds {
namespace {

// Fixes are tried together, and a group that fails is halved. After so many readings it fails as a whole.
constexpr int kMostReadings = 64;

using Targets = std::vector<BuildTargets>;  // of one file, in each build that compiles it

size_t count_unknown(const Targets& all) {
  return llvm::count_if(all, [](const BuildTargets& one) { return one.origin == TargetOrigin::unknown; });
}

size_t count_malformed(const Targets& all) {
  size_t count = 0;
  for (const BuildTargets& one : all)
    count += llvm::count_if(one.entries, [](const TargetEntry& entry) { return !entry.malformed.empty(); });
  return count;
}

size_t count_alike(const Targets& all, const BuildTargets& model) {
  return llvm::count_if(
      all, [&](const BuildTargets& one) { return one.origin == model.origin && same_images(one, model); });
}

// Such a fix is not verified: the setting may be misspelt, which the next pass of --fix corrects.
bool moves_a_setting(const report::Finding& finding) {
  return finding.rule == report::Rule::target_ignored &&
         llvm::any_of(finding.fix->edits, [](const report::Edit& edit) { return edit.text.empty(); });
}

}  // namespace

// The builds as a fresh checkout has them: a cache or a database would hide what an edit does.
struct EditVerifier::Snapshot {
  struct Site {
    size_t begin;
    size_t end;
    llvm::StringRef file;  // that is built with it
    const BuildTargets* targets;
  };

  BuildFiles files;
  Documents documents;
  llvm::StringMap<Targets> targets;
  llvm::StringMap<std::vector<Site>> sites;  // by build file
  size_t problems = 0;

  void read(const BuildQuery& query) {
    Reading reading(documents, query.platform);
    reading.wanted.insert_range(query.files);
    for (Build& build : read_build_files(files, reading))
      for (Unit& unit : build.units) targets[unit.file].push_back(std::move(unit.targets));
    problems = reading.problems.size();
  }

  void index_sites() {
    for (const auto& [file, all] : targets) {
      for (const BuildTargets& one : all) {
        const auto add = [&](const EditSite& site) {
          if (site.document)
            sites[site.document->path()].push_back({site.offset, site.offset + site.length, file, &one});
        };
        add(one.insertion);
        for (const TargetEntry& entry : one.entries) add(entry.site);
      }
    }
  }

  // None for a fix to code.
  std::vector<Site> sites_touched_by(const Edits& edits) const {
    std::vector<Site> touched;
    for (const report::Edit& edit : edits)
      if (const auto found = sites.find(edit.file); found != sites.end())
        llvm::copy_if(found->second, std::back_inserter(touched), [&](const Site& site) {
          return site.begin <= edit.offset + edit.length && edit.offset <= site.end;
        });
    return touched;
  }
};

EditVerifier::EditVerifier(BuildQuery query, llvm::ArrayRef<std::string> build_files)
    : query_(std::move(query)) {
  for (const std::string& file : build_files) build_files_.insert(base::real_path(file));
}

EditVerifier::~EditVerifier() = default;

llvm::StringRef EditVerifier::fault_of(llvm::ArrayRef<Edits> fixes) {
  std::set<report::Edit> edits;
  for (const Edits& fix : fixes) edits.insert(fix.begin(), fix.end());
  std::map<std::string, std::string> texts;
  const report::Edit* next = nullptr;
  for (const report::Edit& edit : llvm::reverse(edits)) {
    if (next && next->file == edit.file && edit.offset + edit.length > next->offset)
      return "it clashes with another";
    const auto [text, is_new] = texts.try_emplace(edit.file);
    if (const Document* document = is_new ? before_->documents.find(edit.file) : nullptr)
      text->second = document->text();
    if (edit.offset > text->second.size()) return "the file has changed";
    text->second.replace(edit.offset, edit.length, edit.text);
    next = &edit;
  }
  Snapshot after{before_->files, Documents(query_.store)};
  for (auto& [file, text] : texts) after.documents.add(file, std::move(text));
  after.read(query_);
  ++readings_;

  if (after.problems > before_->problems) return "with it, the build file could not be read";
  for (const auto& [file, old] : before_->targets) {
    const Targets& now = after.targets[file];
    if (now.empty() || count_unknown(now) > count_unknown(old) || count_malformed(now) > count_malformed(old))
      return "the build does more with this text, and would break";
  }
  const auto takes_effect = [&](const Snapshot::Site& site) {
    return count_alike(after.targets[site.file], *site.targets) <
           count_alike(before_->targets[site.file], *site.targets);
  };
  for (const Edits& fix : fixes)
    if (llvm::none_of(before_->sites_touched_by(fix), takes_effect)) return "it would not reach the compiler";
  return "";
}

void EditVerifier::judge(llvm::ArrayRef<Edits> fixes) {
  if (fixes.empty()) return;
  const llvm::StringRef fault =
      readings_ < kMostReadings ? fault_of(fixes) : "too many fixes beside it fail; fix one folder at a time";
  if (fault.empty() || fixes.size() == 1 || readings_ >= kMostReadings) {
    for (const Edits& fix : fixes) faults_[fix] = fault;
    return;
  }
  judge(fixes.take_front(fixes.size() / 2));
  judge(fixes.drop_front(fixes.size() / 2));
}

bool EditVerifier::edits_a_build_file(const report::Fix& fix) const {
  return llvm::any_of(
      fix.edits, [&](const report::Edit& edit) { return build_files_.contains(base::real_path(edit.file)); });
}

void EditVerifier::withdraw_failing_fixes(std::vector<report::Finding>& findings) {
  std::set<Edits> fresh;
  for (const report::Finding& finding : findings) {
    if (!finding.fix || !edits_a_build_file(*finding.fix) || moves_a_setting(finding) ||
        faults_.contains(finding.fix->edits))
      continue;
    if (!before_) {
      before_ = std::make_unique<Snapshot>(
          llvm::expectedToOptional(find_build_files(query_)).value_or(BuildFiles()), Documents(query_.store));
      before_->files.cmake_caches.clear();
      before_->read(query_);
      before_->index_sites();
    }
    if (!before_->sites_touched_by(finding.fix->edits).empty()) fresh.insert(finding.fix->edits);
  }
  judge(std::vector(fresh.begin(), fresh.end()));
  for (report::Finding& finding : findings) {
    const auto fault = finding.fix ? faults_.find(finding.fix->edits) : faults_.end();
    if (fault == faults_.end() || fault->second.empty()) continue;
    finding.fix.reset();
    finding.notes.push_back({"no fix is offered: " + fault->second.str()});
  }
}

}  // namespace kernfit::builds
