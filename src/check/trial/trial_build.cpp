#include "check/trial/trial_build.h"

#include <llvm/Support/FileSystem.h>

#include "base/error.h"
#include "base/file_kinds.h"
#include "base/jobs/serial.h"
#include "base/text.h"
#include "builds/plans.h"
#include "check/pipeline.h"
#include "check/thrust_namespace.h"
#include "check/trial/remedies.h"
#include "report/report.h"
#include "report/rule_ids.h"

namespace kernfit::check {
namespace {

using llvm::StringRef;
using report::Finding, report::Rule;
using trial::Error, trial::Node;

constexpr size_t kMostNotes = 5;

// For the files whose own targets are not known. They are taken to agree with the others.
std::string usual_arch_list(const Snapshot& snapshot) {
  for (const flags::Unit& unit : snapshot.sources.units)
    if (std::string list = arch_list_of(unit); unit.is_cuda_file() && !list.empty()) return list;
  return "750";
}

// The symbols of each CUDA file, for each set of macros that it was parsed with.
class SymbolTable {
 public:
  explicit SymbolTable(const Snapshot& snapshot) {
    const std::string usual = usual_arch_list(snapshot);
    for (const auto& [unit, result] : llvm::zip_equal(snapshot.sources.units, snapshot.results))
      for (const auto& [rule, bytes] : result.outcome.facts)
        if (rule == Rule::build_fails) {
          auto parsed = base::from_bytes<rules::Symbols>(bytes);
          rules::Symbols& exact = exact_[{unit.file, {unit.flags.macros.begin(), unit.flags.macros.end()}}];
          rules::Symbols& rough = rough_[unit.file];
          for (const auto member : {&rules::Symbols::defined, &rules::Symbols::weak, &rules::Symbols::needed,
                                    &rules::Symbols::templates})
            for (const std::string& symbol : parsed.*member)
              (exact.*member)
                  .insert(with_arch_list(symbol, arch_list_of(unit).empty() ? usual : arch_list_of(unit)));
          rough.weak.insert(exact.defined.begin(), exact.defined.end());
          rough.weak.insert(exact.weak.begin(), exact.weak.end());
          rough.templates.insert(exact.templates.begin(), exact.templates.end());
        }
  }

  const rules::Symbols* exact(const Node& node) const {
    std::set<std::string> macros;
    for (const Node::Argument& argument : node.arguments)
      if (base::starts_with_any(argument.text, {"-D", "-U"})) macros.insert(argument.text);
    const auto found = exact_.find({base::real_path(node.source), macros});
    return found == exact_.end() ? nullptr : &found->second;
  }

  // Or else, what the file defines with other macros.
  const rules::Symbols* operator()(const Node& node) const {
    const auto found = rough_.find(base::real_path(node.source));
    return exact(node) ? exact(node) : found == rough_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::pair<std::string, std::set<std::string>>, rules::Symbols> exact_;
  std::map<std::string, rules::Symbols> rough_;
};

// Whether another rule has reported the cause.
bool is_explained(const Node& node, const Error& error, llvm::ArrayRef<Finding> known) {
  return llvm::any_of(known, [&](const Finding& other) {
    if (info(other.rule).concern != report::Concern::build && other.rule != Rule::incomplete_analysis)
      return false;
    if (node.kind == Node::Kind::cuda_options &&
        llvm::is_contained({Rule::target_removed, Rule::target_too_new, Rule::target_malformed}, other.rule))
      return true;
    if (node.kind == Node::Kind::cuda_options)
      return other.rule == Rule::option_refused &&
             StringRef(error.message)
                 .contains(StringRef(other.message).split('`').second.split('`').first.split('=').first);
    if (node.kind == Node::Kind::link)
      return !error.subject.empty() && StringRef(other.message).contains(error.subject);
    return other.where.file == error.where.file || other.where.file == node.source ||
           (other.rule == Rule::standard_too_old && StringRef(error.message).starts_with("#error"));
  });
}

Finding finding_for(const Node& node, llvm::ArrayRef<Error> errors, const trial::Surroundings& around,
                    bool is_doubtful) {
  const Error& first = errors.back().kind == Error::Kind::missing_header ? errors.back() : errors.front();
  const bool is_in_project = llvm::is_contained(around.files, first.where.file);
  const bool is_compilers = first.kind == Error::Kind::other && !first.where.file.empty();
  Finding finding{is_doubtful ? Rule::build_unchecked : Rule::build_fails,
                  base::printable((is_compilers ? "the host compiler refuses this: " : "") + first.message),
                  is_in_project         ? first.where
                  : node.source.empty() ? node.step->where.location()
                                        : report::Location{node.source, 1, 1}};
  if (is_doubtful) finding.message = "with the arguments that kernfit can tell, " + finding.message;
  if (!is_in_project && !first.where.file.empty()) finding.notes.push_back({"in this header", first.where});
  for (const Error& error : errors.take_front(kMostNotes))
    if (&error != &first)
      finding.notes.push_back({base::printable(
          error.where.file.empty() ? error.message : report::place_prefix(error.where) + error.message)});
  if (errors.size() > kMostNotes)
    finding.notes.push_back({formatted("and {0}", base::counted(errors.size() - kMostNotes, "more error"))});
  if (first.kind == Error::Kind::undefined && has_thrust_namespace(first.subject))
    finding.notes.push_back(
        {"Thrust and CUB name their types after the targets; compile both files with nvcc and the same "
         "targets, or all files with -DTHRUST_DISABLE_ABI_NAMESPACE -DTHRUST_IGNORE_ABI_NAMESPACE_ERROR"});
  if (!node.source.empty()) finding.notes.push_back({"the command is at " + node.step->where.describe()});
  return finding;
}

// An error in a header is one finding, and its fix must reach each command that meets it.
void share_fixes(Findings& findings) {
  std::map<std::pair<report::Location, std::string>, report::Fix> shared;
  for (const Finding& finding : findings)
    if (finding.fix)
      for (report::Fix& all =
               shared.try_emplace({finding.where, finding.message}, *finding.fix).first->second;
           const report::Edit& edit : finding.fix->edits)
        if (llvm::none_of(all.edits, [&](const report::Edit& other) {
              return other.file == edit.file && other.offset == edit.offset;
            }))
          all.edits.push_back(edit);
  for (Finding& finding : findings)
    if (const auto found = shared.find({finding.where, finding.message});
        found != shared.end() && finding.rule == Rule::build_fails)
      finding.fix = found->second;
}

// A project that has host files must have a build that was tried, or that PyTorch makes.
void note_untried(const Snapshot& snapshot, Findings& findings) {
  const auto host = llvm::find_if(snapshot.sources.files, [&](const std::string& file) {
    return base::has_extension(file, base::kCExtensions) &&
           llvm::none_of(snapshot.sources.units, [&](const flags::Unit& unit) {
             return unit.file == file && unit.place != flags::Place::strings;
           });
  });
  const bool is_folder = llvm::any_of(
      snapshot.sources.roots, [](const std::string& root) { return llvm::sys::fs::is_directory(root); });
  const bool has_kernels = llvm::any_of(snapshot.sources.units, [](const flags::Unit& unit) {
    return unit.is_cuda_file() && unit.targets.system != catalog::BuildSystem::pytorch;
  });
  if (host != snapshot.sources.files.end() && is_folder && has_kernels)
    findings.push_back({Rule::build_unchecked,
                        "no makefile, CMake project or script that kernfit can follow builds the host files",
                        {*host, 1, 1}});
}

}  // namespace

Findings TrialBuild::run(builds::BuildQuery query, const Snapshot& snapshot, llvm::ArrayRef<Finding> known) {
  query.roots = snapshot.sources.roots;
  query.files = snapshot.sources.files;
  const builds::Plans plans = builds::read_plans(query);
  base::FileStore store = snapshot.store;
  for (const flags::Unit& unit : snapshot.sources.units)
    for (const flags::GeneratedHeader& header : unit.flags.generated_headers)
      if (!store.exists(header.path)) store.set_overlay(header.path, header.text);
  const std::vector<std::string> files = files_around(snapshot.sources);
  trial::Surroundings around{store, query.roots, files, query.flags, usual_arch_list(snapshot)};
  for (const machine::InstalledToolkit& toolkit : machine::find_installed_toolkits())
    if (!around.toolkit && toolkit.version == query.platform.toolkit) around.toolkit = toolkit;

  trial::Graph graph = trial::graph_of(plans.builds, around);
  Findings findings = std::move(graph.findings);
  if (plans.builds.empty()) note_untried(snapshot, findings);
  std::vector<size_t> wanted;
  for (const auto& [index, node] : llvm::enumerate(graph.nodes)) {
    if (node.is_wanted && !around.toolkit &&
        (node.kind == Node::Kind::compile || node.kind == Node::Kind::link))
      return {{Rule::build_unchecked, "host files and links cannot be tried, as the toolkit is not installed",
               node.step->where.location()}};
    if (node.is_wanted && around.toolkit && node.kind != Node::Kind::stand_in) wanted.push_back(index);
  }
  if (wanted.empty()) return findings;
  if (!runner_)
    if (llvm::Error error = trial::Runner::create(width_).moveInto(runner_))
      return {{Rule::build_unchecked, llvm::toString(std::move(error)),
               graph.nodes.front().step->where.location()}};
  runner_->use(store, files);

  const SymbolTable symbols(snapshot);
  trial::Attempt attempt(graph, around, *runner_, symbols);
  attempt.make(wanted);
  for (const size_t index : attempt.closure(wanted)) {
    const Node& node = graph.nodes[index];
    if (node.kind == Node::Kind::stand_in && !attempt.outcome(index).has_run &&
        !is_explained(node, {}, known) && llvm::none_of(known, [](const Finding& each) {
          return info(each.rule).is_parse_error || each.rule == Rule::removed_api;
        }))
      findings.push_back({Rule::build_unchecked,
                          formatted("a link takes `{0}`, which kernfit has not read in full",
                                    base::display_path(node.source)),
                          node.step->where.location()});
    std::vector<Error> errors = attempt.outcome(index).errors;
    if (errors.empty()) continue;
    const auto is_the_header = [&](StringRef file) { return file.ends_with("/" + errors.back().subject); };
    if (errors.back().kind == Error::Kind::missing_header && llvm::any_of(graph.made.keys(), is_the_header)) {
      findings.push_back({Rule::build_unchecked,
                          formatted("the build writes the header {0}, and kernfit does not",
                                    base::printable(errors.back().subject)),
                          node.step->where.location()});
      continue;
    }
    std::optional<report::Fix> fix = trial::find_remedy(graph, index, errors, attempt, around);
    // An optimiser drops calls of inline functions and dead code, and so their symbols. But it is slow.
    if (!fix && node.kind == Node::Kind::link && errors.front().kind == Error::Kind::undefined)
      if (auto left = attempt.errors_with(index, {.optimises = true}); left.size() < errors.size())
        errors = std::move(left);
    if (errors.empty()) continue;
    const bool is_rough = llvm::any_of(attempt.closure(index), [&](size_t input) {
      const Node& each = graph.nodes[input];
      return each.kind == Node::Kind::stand_in && !each.links_device && !symbols.exact(each);
    });
    // Such a header lacks what only CMake's own tests of the compiler can tell.
    const bool is_in_generated = llvm::any_of(errors, [&](const Error& error) {
      return store.exists(error.where.file) && !snapshot.store.exists(error.where.file);
    });
    if (!fix && is_explained(node, errors.front(), known)) continue;
    findings.push_back(
        finding_for(node, errors, around, !fix && (node.is_partial || is_rough || is_in_generated)));
    findings.back().fix = std::move(fix);
  }
  share_fixes(findings);
  merge_findings(findings);
  return findings;
}

}  // namespace kernfit::check
