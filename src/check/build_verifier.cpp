#include "check/build_verifier.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/advice.h"
#include "catalog/load.h"
#include "catalog/toolkits.h"
#include "check/thrust_namespace.h"
#include "edits/draft.h"
#include "report/rule_ids.h"
#include "rules/registry.h"

namespace kernfit::check {
namespace {

using report::Finding, report::Rule;

// Fixes are tried together, and a group that fails is split. After so many readings it fails as a whole.
constexpr int kMostReadings = 64;
constexpr const char* kLosesCards = "the build would no longer serve every card that it serves now";

// What a fix is meant to change, and so what may differ afterwards.
enum class Aim {
  targets,   // only flags that name targets
  spelling,  // the same, but a setting comes into effect, which may bring out its own faults
  option,    // another flag
  toolkit,   // the compiler, which may refuse what the old one took
};

Aim aim_of(const Finding& finding) {
  const auto is = [&](std::initializer_list<Rule> rules) { return llvm::is_contained(rules, finding.rule); };
  // Its other flags take effect too, as it says.
  if (finding.rule == Rule::target_ignored && finding.fix->safety == report::Safety::unsafe)
    return Aim::toolkit;
  if (is({Rule::target_malformed, Rule::target_ignored})) return Aim::spelling;
  if (is({Rule::compiler_not_found, Rule::mixed_toolkits, Rule::build_fails})) return Aim::toolkit;
  return is({Rule::target_removed, Rule::target_too_new, Rule::target_unset, Rule::gpu_not_covered,
             Rule::ptx_too_new, Rule::feature_unavailable, Rule::fp64_unavailable})
             ? Aim::targets
             : Aim::option;
}

// A word that the commands would lose or gain.
std::string difference(const std::set<std::string>& before, const std::set<std::string>& after) {
  const auto words_only_in = [](const std::set<std::string>& commands, const std::set<std::string>& others) {
    std::set<llvm::StringRef> words;
    for (const std::string& command : commands)
      if (!others.contains(command))
        for (const llvm::StringRef word : llvm::split(command, ' ')) words.insert(word);
    return words;
  };
  const std::set<llvm::StringRef> old = words_only_in(before, after);
  const std::set<llvm::StringRef> now = words_only_in(after, before);
  for (const auto& [verb, words] :
       {std::pair("lose", llvm::set_difference(old, now)), {"gain", llvm::set_difference(now, old)}})
    for (const llvm::StringRef word : words)
      if (word.size() > 2 && word.size() < 80 && llvm::all_of(word, llvm::isPrint))
        return formatted("a command would {0} `{1}`", verb, word);
  return "other flags or commands would change too";
}

// Empty if the build does what it did.
std::string change_in(const builds::Trace& old, const builds::Trace& now, Aim aim) {
  if (now.failures.size() > old.failures.size())
    return "with it, the build would stop with an error of its own";
  if (aim > Aim::spelling || old.commands == now.commands) return "";
  return "the build does more with this text: " + difference(old.commands, now.commands);
}

std::vector<catalog::Image> images_of(const flags::Unit& unit) {
  std::vector<catalog::Image> images;
  for (const flags::TargetEntry& entry : unit.targets.entries) llvm::append_range(images, entry.images);
  return images;
}

// A word of a command that still names one of the targets: `mv a.sm_35.ptx b`, `cuobjdump -arch sm_35`.
std::string word_naming(const std::set<int>& capabilities, const builds::Trace& trace) {
  const llvm::Regex target("(^|[^A-Za-z])(sm_?|compute_)([0-9]+)");
  llvm::SmallVector<llvm::StringRef, 4> parts;
  int capability = 0;
  for (const llvm::StringRef command : trace.commands)
    for (const llvm::StringRef word : llvm::split(command.starts_with("rm ") ? "" : command, ' '))
      if (target.match(word, &parts) && llvm::to_integer(parts[3], capability, 10) &&
          capabilities.contains(capability))
        return word.str();
  return "";
}

// A second target turns __CUDA_ARCH_LIST__ from "750" into "750,900", which shifts the arguments of a printf.
// Braces and brackets take a list, and so does a macro, or else it no longer compiles.
bool takes_arch_list_for_a_number(llvm::StringRef text) {
  constexpr llvm::StringLiteral kName = "__CUDA_ARCH_LIST__";
  const llvm::Regex harmless(R"(([{<]|def|defined *\(?|[A-Z_]{2}[0-9]*\()$)");
  for (size_t at = text.find(kName); at != llvm::StringRef::npos; at = text.find(kName, at + 1))
    if (!harmless.match(text.take_front(at).rtrim().take_back(20))) return true;
  return false;
}

// A large project takes long to read under each of its options.
bool may_edit_cmake_code(const Finding* finding) {
  return llvm::any_of(finding->fix->edits, [](const report::Edit& edit) {
    const llvm::StringRef name = llvm::sys::path::filename(edit.file);
    if (name.ends_with("Presets.json")) return false;
    return name.contains_insensitive("cmake") ||
           !(name.contains_insensitive("make") ||
             llvm::is_contained({".mk", ".sh", ".py"}, llvm::sys::path::extension(name)));
  });
}

bool has_a_list(const std::set<std::string>& arch_lists) {
  return llvm::any_of(arch_lists, [](llvm::StringRef list) { return list.contains(','); });
}

}  // namespace

// The builds as a fresh checkout has them.
struct BuildVerifier::State {
  // What the builds make of one source file.
  struct Source {
    std::string build_file;
    size_t unknown = 0;
    std::set<std::string> arch_lists;
    std::set<int> capabilities;  // that it loads on, of those that the toolkit and the code can do
  };

  // A build under some switches.
  struct Variant {
    builds::Trace trace;
    std::map<std::string, std::set<int>> capabilities;  // by source file
  };

  std::map<std::string, builds::Trace> traces;
  std::map<builds::Variants::key_type, Variant> variants;
  std::map<std::pair<std::string, Rule>, size_t> counts;  // of findings, by their file
  std::map<std::string, Source> sources;
  std::map<std::string, std::vector<std::set<catalog::Image>>> images;  // by the file that sets them

  std::set<int> capabilities_set_by(const std::string& file) const {
    std::set<int> capabilities;
    if (const auto found = images.find(file); found != images.end())
      for (const std::set<catalog::Image>& list : found->second)
        for (const catalog::Image& image : list) capabilities.insert(image.target.capability);
    return capabilities;
  }

  size_t count(const std::string& file, Rule rule) const {
    const auto found = counts.find({file, rule});
    return found == counts.end() ? 0 : found->second;
  }
};

BuildVerifier::BuildVerifier(builds::BuildQuery query, const Snapshot& snapshot)
    : query_(std::move(query)), tied_(files_tied_by_thrust(snapshot)) {
  query_.roots = snapshot.sources.roots;
  query_.files = snapshot.sources.files;
  query_.traces = true;
  query_.varies_cmake = false;
  for (const std::string& file : snapshot.sources.build_files) build_files_.insert(base::real_path(file));
  for (const auto& [unit, result] : llvm::zip_equal(snapshot.sources.units, snapshot.results)) {
    supported_.try_emplace(unit.file, result.outcome.supports);
    files_read_[unit.file].insert(result.files_read.begin(), result.files_read.end());
  }
}

BuildVerifier::~BuildVerifier() = default;

BuildVerifier::State BuildVerifier::read(const base::FileStore& store, bool varies_cmake) const {
  builds::BuildQuery query = query_;
  query.varies_cmake = varies_cmake;
  query.store = store;
  builds::Builds builds = llvm::expectedToOptional(builds::read_builds(query)).value_or(builds::Builds());
  State state{std::move(builds.traces)};
  const std::optional<std::vector<catalog::Target>> unknown;
  std::vector<const std::optional<std::vector<catalog::Target>>*> supported;
  // A build cannot serve a card that any one of its files does not work on.
  std::set<std::pair<llvm::StringRef, catalog::Target>> unsupported;  // by the file that sets the targets
  for (const flags::Unit& unit : builds.units)
    if (const auto& supports =
            *supported.emplace_back(supported_.contains(unit.file) ? &supported_.at(unit.file) : &unknown))
      for (const catalog::TargetInfo& info : catalog::all_targets())
        if (!llvm::is_contained(*supports, info.target))
          unsupported.emplace(unit.targets.where.file, info.target);
  const auto add_capabilities = [&](const flags::Unit& unit, std::set<int>& capabilities) {
    const std::vector<catalog::Image> images = images_of(unit);
    const std::optional<catalog::Version> toolkit = flags::platform_for(unit.targets, query.platform).toolkit;
    for (const catalog::TargetInfo& info : catalog::all_targets())
      if (info.target.suffix == catalog::Suffix::none && !info.tegra &&
          (!toolkit || catalog::accepts(*toolkit, info.target)) &&
          !unsupported.contains({unit.targets.where.file, info.target}) &&
          catalog::best_load(images, info.target.capability) <= catalog::Load::jit)
        capabilities.insert(info.target.capability);
  };
  for (auto& [key, variant] : builds.variants) {
    State::Variant& kept = state.variants[key] = {std::move(variant.trace)};
    for (const flags::Unit& unit : variant.units) {
      if (!unit.targets.conflict.empty()) kept.trace.failures.insert(unit.file);
      if (supported_.contains(unit.file)) add_capabilities(unit, kept.capabilities[unit.file]);
    }
  }
  for (const flags::Unit& unit : builds.units) {
    State::Source& source = state.sources.try_emplace(unit.file, unit.targets.where.file).first->second;
    source.unknown += unit.targets.origin == flags::TargetOrigin::unknown ? 1 : 0;
    source.arch_lists.insert(arch_list_of(unit));
    const std::vector<catalog::Image> images = images_of(unit);
    state.images[unit.targets.where.file].emplace_back(images.begin(), images.end());
    add_capabilities(unit, source.capabilities);
  }
  rules::check_builds(
      {query.platform, builds.units, store, builds.other_commands, {}, {}, nullptr, builds.findings},
      supported, builds.findings);
  for (const Finding& finding : builds.findings) ++state.counts[{finding.where.file, finding.rule}];
  return state;
}

// All of `findings` have the same aim.
BuildVerifier::Faults BuildVerifier::faults_of(llvm::ArrayRef<const Finding*> findings) {
  std::map<std::string, Edits> by_file;
  for (const Finding* finding : findings)
    for (const report::Edit& edit : finding->fix->edits) by_file[edit.file].push_back(edit);
  base::FileStore store = query_.store;
  for (auto& [file, edits] : by_file) {
    llvm::sort(edits);
    auto draft = llvm::expectedToOptional(edits.front().creates ? edits::Draft::create(file)
                                                                : edits::Draft::open(file, query_.store));
    if (!draft || !llvm::expectedToOptional(draft->apply(edits))) return {{file, "the file has changed"}};
    store.set_overlay(file, draft->text());
  }
  State after = read(store, llvm::any_of(findings, may_edit_cmake_code));
  ++readings_;

  const Aim aim = aim_of(*findings.front());
  Faults faults;
  for (const auto& [file, now] : after.traces)
    if (std::string change = change_in(before_->traces[file], now, aim); !change.empty())
      faults.emplace(file, std::move(change));
  const bool keeps_cards = aim == Aim::targets && findings.front()->fix->safety != report::Safety::unsafe;
  for (auto& [key, now] : after.variants) {
    const auto old = before_->variants.find(key);
    // A variant that stops with an error cannot be harmed.
    if (old == before_->variants.end() || !old->second.trace.failures.empty()) continue;
    std::string change = change_in(old->second.trace, now.trace, aim);
    for (const auto& [file, capabilities] : old->second.capabilities)
      if (change.empty() && keeps_cards && !std::ranges::includes(now.capabilities[file], capabilities))
        change = kLosesCards;
    if (!change.empty()) faults.emplace(key.first, formatted("under `{0}`, {1}", key.second, change));
  }
  for (const auto& [key, count] : after.counts) {
    const bool may_come_out =
        (aim == Aim::spelling || aim == Aim::toolkit) && key.second != Rule::incomplete_analysis;
    if (count > before_->count(key.first, key.second) && !may_come_out)
      faults.emplace(key.first, formatted("it would lead to {0}", info(key.second).name));
  }
  for (const auto& [file, old] : before_->sources) {
    const State::Source& now = after.sources[file];
    if (now.unknown > old.unknown)
      faults.emplace(old.build_file, "with it, the targets could no longer be read");
    else if (keeps_cards && !std::ranges::includes(now.capabilities, old.capabilities))
      faults.emplace(old.build_file, kLosesCards);
    if (has_a_list(old.arch_lists) || !has_a_list(now.arch_lists)) continue;
    for (const std::string& read : files_read_[file]) {
      const auto [known, is_new] = needs_one_target_.try_emplace(read);
      if (is_new) known->second = takes_arch_list_for_a_number(query_.store.read_or_empty(read));
      if (known->second)
        faults.emplace(old.build_file,
                       formatted("{0} uses __CUDA_ARCH_LIST__ as one number, and it would become a list",
                                 base::display_path(read)));
    }
  }
  for (const auto& [first, second] : tied_) {
    const auto agree = [&](State& state) {
      return state.sources[first].arch_lists == state.sources[second].arch_lists;
    };
    // A build that fails already is mended one line at a time.
    if (const std::string file = before_->sources[first].build_file;
        agree(*before_) && !agree(after) && before_->count(file, Rule::target_removed) == 0)
      faults.emplace(
          file,
          formatted("{0} and {1} pass a type of Thrust or CUB, and link only if they have the same targets",
                    base::display_path(first), base::display_path(second)));
  }
  for (const Finding* finding : findings) {
    const std::string& file = finding->where.file;
    const size_t old = before_->count(file, finding->rule);
    // A finding in the code is not made again here, so it is enough that the flags change.
    const bool is_unchanged =
        aim == Aim::targets
            ? after.images == before_->images
            : after.traces == before_->traces &&
                  llvm::is_contained({Rule::removed_api, Rule::standard_too_old}, finding->rule);
    const bool stays = old > 0 ? after.count(file, finding->rule) >= old : is_unchanged;
    if (stays) faults.emplace(finding->fix->edits.front().file, "it would not reach the compiler");
    const std::string& edited = finding->fix->edits.front().file;
    const std::set<int> dropped =
        llvm::set_difference(before_->capabilities_set_by(edited), after.capabilities_set_by(edited));
    stale_words_[finding->fix->edits] = word_naming(dropped, after.traces[edited]);
  }
  return faults;
}

void BuildVerifier::judge(llvm::ArrayRef<const Finding*> findings) {
  if (findings.empty()) return;
  const Faults faults = readings_ < kMostReadings
                            ? faults_of(findings)
                            : Faults{{"", "too many fixes beside it fail; fix one folder at a time"}};
  std::vector<const Finding*> suspects;
  std::vector<const Finding*> others;
  for (const Finding* finding : findings)
    (faults.contains(finding->fix->edits.front().file) ? suspects : others).push_back(finding);
  if (faults.empty() || findings.size() == 1 || others.empty() || faults.contains("")) {
    for (const Finding* finding : findings) {
      const auto own = faults.find(finding->fix->edits.front().file);
      verdicts_[finding->fix->edits] =
          faults.empty() ? "" : (own == faults.end() ? faults.begin() : own)->second;
    }
    return;
  }
  if (suspects.empty()) {
    suspects = findings.take_front(findings.size() / 2);
    others = findings.drop_front(findings.size() / 2);
  }
  judge(suspects);
  judge(others);
}

bool BuildVerifier::edits_a_build_file(const report::Fix& fix) const {
  return llvm::any_of(fix.edits, [&](const report::Edit& edit) {
    return !base::has_extension(edit.file, base::kKernelExtensions) &&
           build_files_.contains(base::real_path(edit.file));
  });
}

void BuildVerifier::withdraw_failing_fixes(Findings& findings) {
  // A group has fixes of one kind, and at most one for each file, so that each is tried by itself there.
  using Kind = std::pair<Aim, bool>;
  std::map<std::pair<Kind, size_t>, std::vector<const Finding*>> groups;
  std::map<std::pair<Kind, llvm::StringRef>, size_t> taken;
  for (const Finding& finding : findings) {
    if (!finding.fix || !edits_a_build_file(*finding.fix) ||
        !verdicts_.try_emplace(finding.fix->edits).second)
      continue;
    const Kind kind{aim_of(finding), finding.fix->safety == report::Safety::unsafe};
    size_t rank = 0;
    for (const report::Edit& edit : finding.fix->edits) rank = std::max(rank, taken[{kind, edit.file}]);
    for (const report::Edit& edit : finding.fix->edits) taken[{kind, edit.file}] = rank + 1;
    groups[{kind, rank}].push_back(&finding);
    if (may_edit_cmake_code(&finding) && !std::exchange(query_.varies_cmake, true)) before_.reset();
  }
  if (!groups.empty() && !before_) before_ = std::make_unique<State>(read(query_.store, query_.varies_cmake));
  for (const auto& [key, group] : groups) judge(group);
  for (Finding& finding : findings) {
    const auto verdict = finding.fix ? verdicts_.find(finding.fix->edits) : verdicts_.end();
    if (verdict == verdicts_.end()) continue;
    if (!verdict->second.empty()) {
      report::withdraw_fix(finding, "no fix is offered: " + verdict->second);
    } else if (const std::string& stale = stale_words_[verdict->first];
               !stale.empty() && finding.fix->safety <= report::Safety::likely) {
      const std::string assumption =
          formatted("you rename `{0}`, in a command of the build, after the new target", stale);
      std::string& assumptions = finding.fix->assumption;
      if (!llvm::StringRef(assumptions).contains(assumption))
        assumptions += (assumptions.empty() ? "" : ", and ") + assumption;
      finding.fix->safety = report::Safety::likely;
    }
  }
}

}  // namespace kernfit::check
