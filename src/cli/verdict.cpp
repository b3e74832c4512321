#include "cli/verdict.h"

#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "base/shell_command.h"
#include "base/text.h"

namespace kernfit::cli {
namespace {

using report::Finding, report::Safety;

bool is_error(const Finding& finding) { return severity_of(finding) == report::Severity::error; }

bool is_for_people(const Arguments& arguments) {
  return llvm::is_contained({"", "text", "concise"}, arguments.value("--format"));
}

bool has_fix(const Finding& finding, Safety limit) {
  return finding.fix && !finding.fix->edits.empty() && finding.fix->safety <= limit;
}

// What the user typed, for another command or with another level of fix.
std::string command_like(const Arguments& arguments, llvm::StringRef command, llvm::StringRef option = "") {
  std::string line = "kernfit " + command.str() + (option.empty() ? "" : " ") + option.str();
  for (const llvm::StringRef word : arguments.words)
    if (!word.starts_with("--fix") && !llvm::is_contained({"--statistics", "--exit-zero"}, word))
      line += " " + base::shell_word(word);
  return llvm::join(llvm::split(line, '\n'), "'$'\\n''");
}

std::string next_step(llvm::ArrayRef<Finding> findings, const Arguments& arguments,
                      std::optional<Safety> applied) {
  if (findings.empty()) return "";
  const auto count = [&](Safety limit, bool only_errors = false) -> size_t {
    if (applied >= limit || arguments.has("--stdin-filename")) return 0;
    return llvm::count_if(
        findings, [&](const Finding& one) { return has_fix(one, limit) && (!only_errors || is_error(one)); });
  };
  if (count(Safety::likely, true) > count(Safety::rounding, true))
    return formatted("Next: {0}   # repairs {1}\n", command_like(arguments, "port"),
                     base::counted(count(Safety::likely, true), "error"));
  // The settings may give a plain --fix another meaning.
  const char* proved = arguments.settings.values("fix").empty() ? "--fix" : "--fix=rounding";
  if (const size_t fixable = count(Safety::rounding))
    return formatted("Next: {0}   # repairs {1}\n", command_like(arguments, "check", proved),
                     base::counted(fixable, "finding"));
  const Finding* error = llvm::find_if(findings, is_error);
  if (const size_t fixable = error == findings.end() ? count(Safety::likely) : 0)
    return formatted("Next: {0}   # repairs {1}, on the conditions shown\n",
                     command_like(arguments, "check", "--fix=likely"), base::counted(fixable, "finding"));
  return formatted("Next: kernfit rules {0}   # what it means, and the cure\n",
                   info((error == findings.end() ? findings.front() : *error).rule).name);
}

// Counts by rule: the errors first, and then the commonest.
void add_statistics(report::Report& report) {
  struct Tally {
    bool is_error = false;
    size_t count = 0;
    size_t fixable = 0;
    llvm::StringRef rule;
  };
  std::map<std::pair<report::Rule, bool>, Tally> by_rule;
  for (const Finding& finding : report.findings) {
    Tally& tally = by_rule[{finding.rule, is_error(finding)}];
    tally = {is_error(finding), tally.count + 1, tally.fixable + has_fix(finding, Safety::rounding),
             info(finding.rule).name};
  }
  auto tallies = llvm::to_vector(llvm::make_second_range(by_rule));
  std::ranges::stable_sort(tallies, std::greater(),
                           [](const Tally& tally) { return std::pair(tally.is_error, tally.count); });
  llvm::json::Array listed;
  for (const auto& [is_error, count, fixable, rule] : tallies) {
    const char* severity = is_error ? "error" : "warning";
    report.preface += formatted("{0,6}  {1,-8} {2}{3}\n", count, severity, rule,
                                fixable ? formatted(" ({0} fixable)", fixable) : "");
    listed.push_back(
        llvm::json::Object{{"rule", rule}, {"severity", severity}, {"count", count}, {"fixable", fixable}});
  }
  report.fields["statistics"] = std::move(listed);
}

}  // namespace

int print_verdict(report::Report& report, const Arguments& arguments, std::optional<Safety> applied,
                  llvm::raw_ostream& out) {
  const int status = report.findings.empty() ? 0 : 1;
  const size_t withheld = llvm::count_if(report.findings, [](const Finding& finding) {
    return has_fix(finding, Safety::unsafe) && !has_fix(finding, Safety::likely);
  });
  if (withheld > 0 && applied && applied != Safety::unsafe)
    report.summary +=
        formatted("Withheld as unsafe: {0}. Each finding says why; --unsafe-fixes applies them.\n", withheld);
  report.summary += next_step(report.findings, arguments, applied);
  if (is_for_people(arguments)) std::ranges::stable_partition(report.findings, std::not_fn(is_error));
  print_as_asked(report, arguments, out);
  return status;
}

void print_as_asked(report::Report& report, const Arguments& arguments, llvm::raw_ostream& out) {
  if (arguments.has("--quiet")) report.summary.clear();
  if (arguments.has("--statistics")) {
    add_statistics(report);
    if (is_for_people(arguments)) report.findings.clear();
  }
  print_report(report, arguments, out);
}

}  // namespace kernfit::cli
