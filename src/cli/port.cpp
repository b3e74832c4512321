#include <llvm/ADT/MapVector.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/toolkits.h"
#include "cli/fixing.h"
#include "cli/session_options.h"
#include "cli/verdict.h"
#include "machine/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::cli {
namespace {

using report::Concern, report::Finding;
using Findings = std::vector<const Finding*>;

constexpr size_t kMostLines = 20;  // in each part of the verdict

bool stands_in_the_way(const report::RuleInfo& rule) {
  return llvm::is_contained({Concern::build, Concern::result, Concern::coverage}, rule.concern);
}

// What stops the build, then what may stop it, then what changes the answer, then what is not known.
auto importance(const Finding& finding) {
  return std::pair(info(finding.rule).concern, severity_of(finding) != report::Severity::error);
}

// One line for each different text, with the first place at which it holds.
std::string section(llvm::StringRef title, const Findings& findings,
                    llvm::function_ref<std::string(const Finding&)> text_of) {
  if (findings.empty()) return "";
  llvm::MapVector<std::string, Findings, std::map<std::string, unsigned>> lines;
  for (const Finding* finding : findings) lines[text_of(*finding)].push_back(finding);
  std::string text = title.str() + ":\n";
  for (const auto& [line, alike] : lines.getArrayRef().take_front(kMostLines))
    text += formatted(
        "  {0}{1}{2}\n", report::place_prefix(alike.front()->where), line,
        alike.size() > 1 ? formatted(" (and {0})", base::counted(alike.size() - 1, "more place")) : "");
  if (lines.size() > kMostLines)
    text += formatted("  ... and {0} more; --format json lists all\n", lines.size() - kMostLines);
  return text;
}

llvm::json::Array to_json(const Findings& findings) {
  llvm::json::Array list;
  for (const Finding* finding : findings) {
    llvm::json::Object entry{{"rule", info(finding->rule).name},
                             {"file", report::json_text(base::relative_path(finding->where.file))},
                             {"line", finding->where.line},
                             {"message", report::json_text(finding->message)}};
    if (finding->fix) entry["description"] = report::json_text(finding->fix->description);
    if (finding->fix && !finding->fix->assumption.empty())
      entry["assumption"] = report::json_text(finding->fix->assumption);
    list.push_back(std::move(entry));
  }
  return list;
}

// Returns whether the port is complete.
bool add_verdict(const Fixed& fixed, report::Report& report) {
  Findings repaired, conditional, left, unchecked;
  for (const Finding& finding : fixed.repair.fixed) {
    repaired.push_back(&finding);
    if (finding.fix->safety == report::Safety::likely) conditional.push_back(&finding);
  }
  for (const Finding& finding : report.findings)
    (info(finding.rule).concern == Concern::coverage ? unchecked : left).push_back(&finding);
  const bool is_done = report.findings.empty() && !fixed.still_failing;
  report.fields["port"] = llvm::json::Object{{"done", is_done},
                                             {"repaired", to_json(repaired)},
                                             {"conditional", to_json(conditional)},
                                             {"left", to_json(left)},
                                             {"unchecked", to_json(unchecked)}};

  report.summary += "\n";
  add_to_report(fixed, report);
  const auto message = [](const Finding& finding) { return finding.message; };
  report.summary +=
      section("Repairs", repaired, [](const Finding& finding) { return finding.fix->description; }) +
      section("Check these, as each is right only on a condition", conditional,
              [](const Finding& finding) { return "if " + finding.fix->assumption; }) +
      section("Left for you, the most important first", left, message) +
      section("Could not be checked", unchecked, message);
  if (!is_done)
    report.summary +=
        report.findings.empty()
            ? "Not done: the command of --verify fails, for a cause that kernfit does not know.\n"
            : formatted("Not done: {0} left, and {1} in the analysis.\n",
                        base::counted(left.size(), "finding"), base::counted(unchecked.size(), "gap"));
  else
    report.summary += fixed.is_verified
                          ? "Done: kernfit knows of nothing left.\n"
                          : "Done: kernfit knows of nothing left. It has not run nvcc or the program, so "
                            "build and test the project now.\n";
  return is_done;
}

llvm::Expected<int> run_port(const Arguments& given) {
  if (llvm::Error error = check_fixing_options(given)) return error;
  Arguments arguments = given;
  // Flags after -- may name the targets outright.
  if (!arguments.has("--gpu") && arguments.after_dashes.empty()) arguments.options["--gpu"] = {"native"};
  // The toolkit that the project was written for has no say.
  if (!arguments.has("--toolkit")) {
    const auto installed = machine::find_installed_toolkit();
    arguments.options["--toolkit"] = {
        to_string(installed ? installed->version : catalog::all_toolkits().back().version)};
  }
  auto session = session_of(arguments, /*will_return=*/false, stands_in_the_way);
  if (!session) return session.takeError();
  session->allow_trial_build();
  if (llvm::Error error = session->analyse()) return error;
  auto fixed = make_fixes(*session, report::Safety::likely, arguments, /*may_fail_at_first=*/true);
  if (!fixed) return fixed.takeError();
  // A preview gives the verdict that the repaired project would get.
  if (fixed->is_preview) {
    base::FileStore repaired;
    for (const auto& [file, draft] : fixed->repair.drafts) repaired.set_overlay(file, draft.text());
    if (llvm::Error error = session->analyse(repaired)) return error;
  }
  auto report = session->report({});
  if (!report) return report.takeError();
  if (fixed->is_preview) fixed->repair.explain_refusals(report->findings);
  // The real build has answered what the trial could not.
  if (fixed->is_verified && !fixed->still_failing)
    llvm::erase_if(report->findings, [](const Finding& finding) {
      return finding.rule == report::Rule::build_unchecked || finding.rule == report::Rule::build_fails;
    });
  std::ranges::stable_sort(report->findings, {}, importance);

  const size_t verdict_start = report->summary.size();
  const bool is_done = add_verdict(*fixed, *report);
  if (print_patch(*fixed, arguments))
    llvm::errs() << base::printable(
        llvm::StringRef(report->summary).substr(verdict_start).ltrim().split('\n').second);
  else
    print_as_asked(*report, arguments, llvm::outs());
  return is_done && !(fixed->is_preview && !fixed->repair.drafts.empty()) ? 0 : 1;
}

}  // namespace

Command port_command() {
  return {
      .name = "port",
      .summary = "Make this old project build and run on my card with today's toolkit. What is left for me?",
      .operands = "PATH",
      .after_dashes = "compiler flags",
      .examples =
          "  kernfit port                              for this machine's cards and toolkit\n"
          "  kernfit port --gpu \"RTX 5090\" --diff      look first, and change nothing\n"
          "  kernfit port --gpu H100 --verify make     and let the build judge the result\n",
      .options = with_session_options(with_fixing_options({
          {"--statistics", "Count the findings that are left, and do not show them"},
          {"-q,--quiet", "Print the findings that are left, and nothing else"},
      })),
      .run = run_port,
  };
}

}  // namespace kernfit::cli
