#include "base/error.h"
#include "cli/command.h"
#include "report/selection.h"
#include "rules/pages.h"

namespace kernfit::cli {
namespace {

llvm::Expected<int> run_rules(const Arguments& arguments) {
  auto selection = report::select_rules(
      arguments.operands.empty() ? std::vector<std::string>{"all"} : arguments.operands, {});
  if (!selection) return selection.takeError();
  report::Report report;
  llvm::json::Array listed;
  for (const report::Rule rule : *selection) {
    const report::RuleInfo& about = info(rule);
    listed.push_back(llvm::json::Object{{"name", about.name},
                                        {"severity", to_string(about.severity)},
                                        {"summary", rules::summary(rule)},
                                        {"documentation", rules::page(rule)}});
    if (arguments.operands.empty())
      report.summary += formatted("{0,-26} {1}\n", about.name, rules::summary(rule));
    else
      report.summary += (report.summary.empty() ? "" : "\n") + rules::page(rule).str();
  }
  report.fields["rules"] = std::move(listed);
  return print_report(report, arguments);
}

}  // namespace

Command rules_command() {
  return {
      .name = "rules",
      .summary = "What does this rule mean?",
      .operands = "NAME",
      .examples =
          "  kernfit rules                     every rule, a line each\n"
          "  kernfit rules accidental-double   one rule's page\n"
          "  kernfit rules all                 every page\n",
      .options = with_shared_options({}),
      .run = run_rules,
  };
}

}  // namespace kernfit::cli
