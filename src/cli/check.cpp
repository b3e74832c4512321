#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/session_options.h"

namespace kernfit::cli {
namespace {

using report::Safety;

// The least safe kind of fix to make; nothing without --fix or --diff.
llvm::Expected<std::optional<Safety>> fix_limit(const Arguments& arguments) {
  const bool preview = arguments.has("--diff");
  const bool only_safe = arguments.value("--fix") == "safe";
  const bool unsafe = arguments.has("--unsafe-fixes");
  if (!preview && !arguments.has("--fix")) {
    if (unsafe) return failure("--unsafe-fixes needs --fix or --diff");
    return std::nullopt;
  }
  if (unsafe && only_safe) return failure("--fix=safe and --unsafe-fixes contradict each other");
  if (preview && arguments.has("--update-baseline"))
    return failure("--diff changes nothing, so it cannot go with --update-baseline");
  if (preview && llvm::is_contained({"sarif", "github"}, arguments.value("--format")))
    return failure("--diff prints a patch, which --format {0} has no place for", arguments.value("--format"));
  return only_safe ? Safety::safe : unsafe ? Safety::unsafe : Safety::rounding;
}

llvm::Expected<int> fix(check::Session& session, Safety limit, const Arguments& arguments) {
  auto repair = session.repair(limit);
  if (!repair) return repair.takeError();
  const bool preview = arguments.has("--diff");
  const size_t fixed = repair->fixed;
  llvm::json::Array files;
  std::string diff;
  for (const auto& [file, draft] : repair->drafts) {
    files.push_back(report::json_text(base::display_path(file)));
    if (preview) diff += edits::unified_diff(draft);
  }
  if (!preview)
    if (llvm::Error error = session.write(std::move(*repair))) return error;
  auto report = session.report();
  if (!report) return report.takeError();

  const std::string tally = formatted("{0} {1} in {2}.\n", preview ? "Would fix" : "Fixed",
                                      base::counted(fixed, "finding"), base::counted(files.size(), "file"));
  if (preview && arguments.value("--format") != "json") {
    llvm::outs() << (llvm::outs().is_displayed() ? base::printable(diff) : diff);
    llvm::outs().flush();
    llvm::errs() << tally;
    return report->findings.empty() ? 0 : 1;
  }
  report->fields["fixed"] = llvm::json::Object{{"findings", fixed}, {"files", std::move(files)}};
  if (preview) report->fields["diff"] = report::json_text(diff);
  const size_t withheld = llvm::count_if(report->findings, [](const report::Finding& finding) {
    return finding.fix && finding.fix->safety == Safety::unsafe && !finding.fix->edits.empty();
  });
  report->summary += tally;
  if (withheld > 0 && limit != Safety::unsafe)
    report->summary +=
        formatted("Withheld as unsafe: {0}. Each finding says why; --unsafe-fixes applies them.\n", withheld);
  return print_report(*report, arguments);
}

llvm::Expected<int> print_findings(check::Session& session, const Arguments& arguments) {
  auto report = session.report();
  if (!report) return report.takeError();
  return print_report(*report, arguments);
}

llvm::Expected<int> run_check(const Arguments& arguments) {
  auto limit = fix_limit(arguments);
  if (!limit) return limit.takeError();
  auto session = session_of(arguments, /*will_return=*/limit->has_value());
  if (!session) return session.takeError();
  if (llvm::Error error = session->analyse()) return error;
  auto status = *limit ? fix(*session, **limit, arguments) : print_findings(*session, arguments);
  if (status && arguments.has("--exit-zero")) return 0;
  return status;
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "Will this code build for my targets, run on my card, and stay in the precision I meant?",
      .operands = "PATH",
      .after_dashes = "compiler flags",
      .examples =
          "  kernfit check .                           everything here, as its build files say\n"
          "  kernfit check . --gpu \"RTX 4090\" --fix    for one card, repairing what is safe to repair\n"
          "  kernfit check -p build src                with the flags of build/compile_commands.json\n"
          "  kernfit check a.cu -- -arch=sm_80 -Iinc   with nvcc or OpenCL flags given by hand\n",
      .options = with_session_options({
          {"--update-baseline", "Accept the present findings by writing them to the baseline"},
          {"--fix",
           "Apply the fixes that keep results or change only their rounding; with =safe, only the former",
           Takes::optional_value,
           "safe",
           {"safe"}},
          {"--unsafe-fixes", "With --fix or --diff, also apply the fixes that can lose the answer"},
          {"--diff", "Print what --fix would change, as a patch, and change nothing"},
          {"--exit-zero", "Exit with 0 even if there are findings"},
      }),
      .run = run_check,
  };
}

}  // namespace kernfit::cli
