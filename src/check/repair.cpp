#include "check/repair.h"

#include <llvm/ADT/STLExtras.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "check/build_verifier.h"
#include "edits/selection.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using report::Edit, report::Finding;

// A fix may uncover another, as a narrowed angle does a pair for sincosf or a new target its own findings,
// but never for long.
constexpr int kMostRounds = 32;

// Moves findings from the edited text to where their code is on disk.
void move_to_originals(Findings& findings, const edits::Drafts& drafts) {
  std::map<llvm::StringRef, std::pair<base::LineIndex, base::LineIndex>> lines;
  for (const auto& [file, draft] : drafts)
    lines.try_emplace(file, base::LineIndex(draft.text()), base::LineIndex(draft.original()));
  for (report::Location& where :
       llvm::map_range(findings, [](Finding& each) -> auto& { return each.where; })) {
    const auto found = lines.find(where.file);
    if (found == lines.end() || where.line == 0) continue;
    const auto& [now, before] = found->second;
    const base::Position position =
        before.position(drafts.at(where.file).original_offset(now.offset({where.line, where.column})));
    where.line = position.line;
    where.column = position.column;
  }
}

std::vector<report::Location> errors_of(const Outcome& outcome) {
  std::vector<report::Location> errors = outcome.audit.errors;
  for (const Finding& finding : outcome.findings)
    if (info(finding.rule).is_parse_error) errors.push_back(finding.where);
  return errors;
}

// Whether its fix gives a working build another target.
bool adds_target(const Finding& finding) {
  using report::Rule;
  return finding.fix &&
         llvm::is_contained({Rule::gpu_not_covered, Rule::ptx_too_new, Rule::target_unset}, finding.rule);
}

// The errors that show once the header is there were only hidden until then.
bool uncovers_code(const Finding& finding) {
  return info(finding.rule).uncovers_code || base::starts_with_any(finding.message, {"`<", "header '"});
}

bool has_new_errors(const Snapshot& before, const Snapshot& after) {
  std::map<llvm::StringRef, std::ptrdiff_t> gain;
  for (const Snapshot* snapshot : {&before, &after})
    for (const auto& [unit, result] : llvm::zip(snapshot->sources.units, snapshot->results))
      gain[unit.file] += std::ssize(errors_of(result.outcome)) * (snapshot == &after ? 1 : -1);
  return llvm::any_of(gain, [](const auto& file) { return file.second > 0; });
}

// The fixes of one round, applied on top of the drafts so far.
struct Trial {
  edits::Drafts drafts;
  std::vector<const Finding*> taken;
  std::set<std::string> files;
  std::map<Edit, edits::Span> places;  // in the new text
};

class Repairer {
 public:
  Repairer(Pipeline& pipeline, Filter& filter, Snapshot snapshot, report::Safety limit,
           const std::set<FindingId>* only)
      : pipeline_(pipeline),
        filter_(filter),
        limit_(limit),
        only_(only),
        original_(snapshot.store),
        state_{.snapshot = std::move(snapshot)} {}

  llvm::Expected<Repair> run() && {
    // A trial build waits until nothing else is left to fix.
    bool is_settled = false;
    for (int round = 0; round < kMostRounds; ++round) {
      const Snapshot& snapshot = state_.snapshot;
      if (!build_edits_) build_edits_.emplace(pipeline_.query(snapshot.store), snapshot);
      if (!findings_)
        consult_other_includers(pipeline_, snapshot, findings_.emplace(pipeline_.findings_of(snapshot)));
      Findings all = *findings_;
      if (is_settled) pipeline_.try_build(snapshot, all);
      move_to_originals(all, state_.drafts);
      Findings wanted = all;
      filter_.apply(wanted, original_);
      build_edits_->withdraw_failing_fixes(wanted);
      auto trial = apply(wanted, withheld_edits(all, wanted));
      if (!trial) return trial.takeError();
      if (trial->taken.empty() && (!pipeline_.tries_builds() || std::exchange(is_settled, true))) break;
      if (trial->taken.empty()) continue;
      if (llvm::Error error = verify(std::move(*trial))) return error;
    }
    return std::move(state_);
  }

 private:
  bool is_fixable(const Finding& finding) const {
    return finding.fix && finding.fix->safety <= limit_ && !state_.refusals.contains(id_of(finding));
  }

  bool is_allowed(const Finding& finding) const {
    return is_fixable(finding) && (!only_ || only_->contains(id_of(finding)));
  }

  // One edit can serve two findings, through a macro or a variable. It is made only if both allow it.
  std::set<Edit> withheld_edits(const Findings& all, const Findings& wanted) const {
    std::set<FindingId> allowed;
    for (const Finding& finding : wanted)
      if (is_allowed(finding)) allowed.insert(id_of(finding));
    std::set<Edit> withheld;
    for (const Finding& finding : all)
      if (finding.fix && info(finding.rule).narrows && !allowed.contains(id_of(finding)))
        for (const Edit& edit : finding.fix->edits)
          if (edit.length > 0 && edit.growth == 0) withheld.insert(edit);
    return withheld;
  }

  const Edit* creation_of_existing_file(const report::Fix& fix) const {
    const auto found = llvm::find_if(
        fix.edits, [&](const Edit& edit) { return edit.creates && state_.snapshot.store.exists(edit.file); });
    return found == fix.edits.end() ? nullptr : &*found;
  }

  llvm::Expected<Trial> apply(const Findings& findings, const std::set<Edit>& withheld) {
    Trial trial{.drafts = state_.drafts};
    edits::Selection selection;
    for (const Finding& finding : findings) {
      if (!is_allowed(finding)) continue;
      if (llvm::any_of(finding.fix->edits, [&](const Edit& edit) { return withheld.contains(edit); }))
        state_.refusals[id_of(finding)] =
            "it would also change a computation whose own fix is withheld or silenced";
      else if (const Edit* edit = creation_of_existing_file(*finding.fix))
        state_.refusals[id_of(finding)] = formatted("it would replace {0}", base::display_path(edit->file));
      else if (selection.add(*finding.fix))
        trial.taken.push_back(&finding);
    }
    for (const auto& [file, list] : selection.by_file()) {
      if (!trial.drafts.contains(file)) {
        auto draft = list.front().creates ? edits::Draft::create(file) : edits::Draft::open(file, original_);
        if (!draft) return draft.takeError();
        trial.drafts.emplace(file, std::move(*draft));
      }
      auto places = trial.drafts.at(file).apply(list);
      if (!places) return places.takeError();
      for (const auto& [edit, place] : llvm::zip(list, *places)) trial.places[edit] = place;
      trial.files.insert(file);
    }
    return trial;
  }

  // Keeps the trial if it harmed no unit, and otherwise refuses the fixes that did.
  llvm::Error verify(Trial trial) {
    Snapshot& snapshot = state_.snapshot;
    base::FileStore store = snapshot.store;
    for (const std::string& file : trial.files) store.set_overlay(file, trial.drafts.at(file).text());

    std::vector<flags::Unit> units;
    std::vector<size_t> indices;
    for (const auto& [index, unit, result] : llvm::enumerate(snapshot.sources.units, snapshot.results))
      if (!result.includer && llvm::any_of(trial.files, [&](const std::string& file) {
            return file == unit.file || result.files_read.contains(file);
          })) {
        units.push_back(unit);
        indices.push_back(index);
      }
    const size_t refused = state_.refusals.size();
    std::optional<Snapshot> rebuilt;
    if (llvm::any_of(trial.taken,
                     [&](const Finding* one) { return build_edits_->edits_a_build_file(*one->fix); })) {
      if (llvm::Error error = pipeline_.read_builds(store).moveInto(rebuilt)) return error;
      rebuilt->results = pipeline_.analyse(rebuilt->sources.units, rebuilt->sources, store);
      // Only to tell an edit's errors from a new flag's is the code read with its old flags too.
      if (!has_new_errors(snapshot, *rebuilt)) units.clear();
    }
    std::vector<Analysed> after = pipeline_.analyse(units, snapshot.sources, store);
    for (const auto& [unit, index, result] : llvm::zip(units, indices, after))
      refuse_harm(trial, unit, snapshot.results[index], result);
    if (const auto others = pipeline_.units_of(pipeline_.other_includers(snapshot, trial.files), store);
        !others.empty()) {
      const std::vector<Analysed> before = pipeline_.analyse(others, snapshot.sources, snapshot.store);
      for (const auto& [unit, old, now] :
           llvm::zip(others, before, pipeline_.analyse(others, snapshot.sources, store)))
        refuse_harm(trial, unit, old, now);
    }
    if (rebuilt && state_.refusals.size() == refused) refuse_failing_targets(trial, *rebuilt);
    if (state_.refusals.size() > refused) return llvm::Error::success();

    if (llvm::any_of(trial.taken, [](const Finding* one) { return uncovers_code(*one); }))
      for (const FindingId& id : std::exchange(perhaps_innocent_, {})) state_.refusals.erase(id);
    llvm::append_range(state_.fixed, llvm::make_pointee_range(trial.taken));
    state_.drafts = std::move(trial.drafts);
    findings_.reset();
    if (rebuilt) {
      build_edits_.reset();
      snapshot = std::move(*rebuilt);
      return llvm::Error::success();
    }
    for (auto&& [index, result] : llvm::zip(indices, after)) {
      if (result.includer) result.includer = indices[*result.includer];
      snapshot.results[index] = std::move(result);
    }
    snapshot.store = std::move(store);
    return llvm::Error::success();
  }

  // A target that is added to a working build must bring no finding in the code that is left unmended.
  void refuse_failing_targets(const Trial& trial, const Snapshot& rebuilt) {
    using report::Rule;
    const auto rules_of_failures = [&](const Snapshot& snapshot) {
      std::set<std::pair<std::string, Rule>> failures;  // by the file that sets the targets
      for (const auto& [unit, result] : llvm::zip(snapshot.sources.units, snapshot.results))
        for (const Finding& finding : result.outcome.findings)
          if ((info(finding.rule).is_parse_error || info(finding.rule).concern == report::Concern::build) &&
              (&snapshot != &rebuilt || !is_fixable(finding)))
            failures.emplace(unit.targets.where.file, finding.rule);
      return failures;
    };
    const auto before = rules_of_failures(state_.snapshot);
    for (const auto& [file, rule] : rules_of_failures(rebuilt))
      for (const Finding* finding : trial.taken)
        if (!before.contains({file, rule}) && finding->where.file == file && adds_target(*finding))
          state_.refusals.try_emplace(id_of(*finding),
                                      formatted("the new target would lead to {0}", info(rule).name));
  }

  void refuse_harm(const Trial& trial, const flags::Unit& unit, const Analysed& before,
                   const Analysed& after) {
    const std::string name = base::display_path(unit.file);
    const std::vector<report::Location> errors = errors_of(after.outcome);
    if (errors.size() <= errors_of(before.outcome).size()) return;
    const auto is_suspect = [&](const Finding& finding, const std::string& file, edits::Span) {
      return !uncovers_code(finding) && before.files_read.contains(file);
    };
    std::map<std::string, base::LineIndex> lines;
    const auto is_at_error = [&](const Finding& finding, const std::string& file, edits::Span place) {
      const base::LineIndex& index = lines.try_emplace(file, trial.drafts.at(file).text()).first->second;
      return is_suspect(finding, file, place) && llvm::any_of(errors, [&](const report::Location& error) {
               return error.file == file && index.position(place.offset).line <= error.line &&
                      error.line <= index.position(place.end()).line;
             });
    };
    const std::string why = formatted("with it, {0} would not compile", name);
    if (!refuse_where(trial, why, is_at_error)) refuse_where(trial, why, is_suspect);
  }

  // Refuses each fix with an edit that passes the test. False if there is none.
  bool refuse_where(const Trial& trial, const std::string& why,
                    llvm::function_ref<bool(const Finding&, const std::string&, edits::Span)> test) {
    bool any = false;
    for (const Finding* finding : trial.taken)
      for (const Edit& edit : finding->fix->edits)
        if (edit.growth == 0 && test(*finding, edit.file, trial.places.at(edit))) {
          state_.refusals.try_emplace(id_of(*finding), why);
          if (llvm::any_of(trial.taken, [](const Finding* one) { return uncovers_code(*one); }))
            perhaps_innocent_.insert(id_of(*finding));
          any = true;
        }
    return any;
  }

  Pipeline& pipeline_;
  Filter& filter_;
  report::Safety limit_;
  const std::set<FindingId>* only_;
  base::FileStore original_;
  Repair state_;
  std::optional<Findings> findings_;  // of its snapshot
  // Refused for errors that another fix may merely have uncovered. They are tried again after that one.
  std::set<FindingId> perhaps_innocent_;
  std::optional<BuildVerifier> build_edits_;  // for the build files as they are in `state_`
};

}  // namespace

FindingId id_of(const Finding& original) {
  return {original.rule, {original.where.file, original.where.line, original.where.column}};
}

void Repair::explain_refusals(Findings& findings) const {
  if (refusals.empty()) return;
  Findings originals = findings;
  move_to_originals(originals, drafts);
  for (auto&& [finding, original] : llvm::zip(findings, originals))
    if (const auto refusal = refusals.find(id_of(original)); refusal != refusals.end())
      withdraw_fix(finding, "the fix was not applied: " + refusal->second);
}

void consult_other_includers(Pipeline& pipeline, const Snapshot& snapshot, Findings& findings) {
  const auto narrows = [](const Finding& finding) { return finding.fix && info(finding.rule).narrows; };
  for (std::map<std::string, std::vector<std::string>> includers; Finding& finding : findings)
    for (const Edit& edit : narrows(finding) ? finding.fix->edits : std::vector<Edit>()) {
      if (snapshot.sources.is_named(edit.file)) continue;
      const auto [known, is_new] = includers.try_emplace(edit.file);
      if (is_new) known->second = pipeline.other_includers(snapshot, {edit.file});
      if (known->second.empty()) continue;
      withdraw_fix(finding,
                   formatted("no automatic fix unless you name {0} or its folder, as {1} includes it too",
                             base::display_path(edit.file), base::display_path(known->second.front())));
      break;
    }
  std::set<std::string> files;
  for (const Finding& finding : llvm::make_filter_range(findings, narrows))
    for (const Edit& edit : finding.fix->edits) files.insert(edit.file);
  if (files.empty()) return;
  const auto others = pipeline.units_of(pipeline.other_includers(snapshot, files), snapshot.store);
  if (others.empty()) return;
  Snapshot wider = snapshot;
  llvm::append_range(wider.sources.units, others);
  llvm::append_range(wider.results, pipeline.analyse(others, snapshot.sources, snapshot.store));
  std::map<FindingId, std::optional<report::Fix>> fixes;
  for (Finding& finding : pipeline.findings_of(wider))
    fixes.try_emplace(id_of(finding), std::move(finding.fix));
  for (Finding& finding : findings) {
    if (!narrows(finding)) continue;
    if (const auto& fix = fixes[id_of(finding)]; fix && fix->edits == finding.fix->edits)
      finding.fix = fix;
    else
      withdraw_fix(
          finding,
          formatted("no automatic fix: it does not suit the way in which {0}{1} uses this code",
                    base::display_path(others.front().file), others.size() > 1 ? " or another file" : ""));
  }
}

llvm::Error try_added_targets(Pipeline& pipeline, Filter& filter, const Snapshot& snapshot,
                              Findings& findings) {
  std::set<FindingId> tried;
  report::Safety limit = report::Safety::rounding;
  for (const Finding& finding : llvm::make_filter_range(findings, adds_target)) {
    tried.insert(id_of(finding));
    limit = std::max(limit, finding.fix->safety);
  }
  if (tried.empty()) return llvm::Error::success();
  auto trial = repair(pipeline, filter, snapshot, limit, &tried);
  if (!trial) return trial.takeError();
  for (Finding& finding : findings)
    if (const auto refusal = trial->refusals.find(id_of(finding)); refusal != trial->refusals.end())
      withdraw_fix(finding, "no fix is offered: " + refusal->second);
  return llvm::Error::success();
}

llvm::Expected<Repair> repair(Pipeline& pipeline, Filter& filter, Snapshot snapshot, report::Safety limit,
                              const std::set<FindingId>* only) {
  return Repairer(pipeline, filter, std::move(snapshot), limit, only).run();
}

}  // namespace kernfit::check
