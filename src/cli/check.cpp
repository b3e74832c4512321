#include <llvm/Support/MemoryBuffer.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"
#include "cli/fixing.h"
#include "cli/session_options.h"
#include "cli/verdict.h"
#include "edits/journal.h"

namespace kernfit::cli {
namespace {

using report::Safety;

// The least safe kind of fix to make; nothing without --fix, --diff or --verify.
llvm::Expected<std::optional<Safety>> fix_limit(const Arguments& arguments) {
  const bool unsafe = arguments.has("--unsafe-fixes");
  if (!arguments.has("--diff") && !arguments.has("--fix") && !arguments.has("--verify")) {
    if (unsafe) return failure("--unsafe-fixes needs --fix or --diff");
    if (llvm::Error error = check_not_interrupted(arguments))
      llvm::errs() << "kernfit: " << llvm::toString(std::move(error)) << '\n';
    return std::nullopt;
  }
  if (unsafe && arguments.value("--fix") == "safe")
    return failure("--fix=safe and --unsafe-fixes contradict each other");
  if (llvm::Error error = check_fixing_options(arguments)) return error;
  if (unsafe) return Safety::unsafe;
  const std::vector<std::string> levels =
      arguments.value("--fix").empty() ? arguments.settings.values("fix") : arguments.values("--fix");
  if (levels.empty()) return Safety::rounding;
  return levels.back() == "safe"     ? Safety::safe
         : levels.back() == "likely" ? Safety::likely
                                     : Safety::rounding;
}

llvm::Expected<int> undo(const Arguments& arguments) {
  auto undone = edits::undo(edits::project_of(base::real_path(paths_of(arguments).front())));
  if (!undone) return undone.takeError();
  report::Report report;
  for (const std::string& file : undone->restored)
    report.summary += formatted("Restored {0}\n", base::display_path(file));
  for (const std::string& file : undone->kept)
    report.summary +=
        formatted("Left {0} as it is, since it has been edited meanwhile\n", base::display_path(file));
  if (report.summary.empty()) report.summary = "Nothing to undo.\n";
  print_report(report, arguments);
  return undone->kept.empty() ? 0 : 1;
}

// Nothing unless the source comes from there.
llvm::Expected<std::optional<std::string>> read_standard_input(const Arguments& arguments) {
  if (!arguments.has("--stdin-filename")) {
    if (llvm::is_contained(arguments.operands, "-"))
      return failure("- needs --stdin-filename, such as kernel.cu");
    return std::nullopt;
  }
  if (!llvm::all_of(arguments.operands, [](const std::string& path) { return path == "-"; }))
    return failure("--stdin-filename takes the path -, and no other");
  if (arguments.has("--verify"))
    return failure("--verify needs files on disk, so it cannot go with --stdin-filename");
  auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) return failure("cannot read standard input: {0}", input.getError().message());
  if ((*input)->getBufferSize() > base::kMaxTextBytes)
    return failure("standard input is larger than the limit of {0} MiB", base::kMaxTextBytes >> 20);
  return (*input)->getBuffer().str();
}

llvm::Expected<int> print_findings(check::Session& session, const Arguments& arguments,
                                   std::optional<Safety> applied = {},
                                   llvm::raw_ostream& out = llvm::outs()) {
  auto report = session.report({.exact = true});
  if (!report) return report.takeError();
  return print_verdict(*report, arguments, applied, out);
}

// As a filter for editors: the repaired text goes to standard output, and what is left to standard error.
llvm::Expected<int> fix_standard_input(check::Session& session, Safety limit, llvm::StringRef input,
                                       const Arguments& arguments) {
  auto repair = session.repair(limit);
  if (!repair) return repair.takeError();
  llvm::outs() << (repair->drafts.empty() ? input.str()
                                          : base::encode_like(repair->drafts.begin()->second.text(), input));
  if (llvm::Error error = session.analyse(repair->snapshot.store)) return error;
  return print_findings(session, arguments, limit, llvm::errs());
}

llvm::Expected<int> fix(check::Session& session, Safety limit, const Arguments& arguments) {
  auto fixed = make_fixes(session, limit, arguments);
  if (!fixed) return fixed.takeError();
  auto report = session.report({.exact = !fixed->is_preview});
  if (!report) return report.takeError();
  if (print_patch(*fixed, arguments)) return report->findings.empty() ? 0 : 1;
  add_to_report(*fixed, *report);
  return print_verdict(*report, arguments, limit, llvm::outs());
}

llvm::Expected<int> check_or_fix(const Arguments& arguments) {
  std::optional<Safety> limit;
  if (llvm::Error error = fix_limit(arguments).moveInto(limit)) return error;
  std::optional<std::string> input;
  if (llvm::Error error = read_standard_input(arguments).moveInto(input)) return error;
  base::FileStore store;
  if (input) {
    std::optional<std::string> text = base::decode(*input);
    if (!text) return failure("standard input starts as UTF-16 and does not go on so");
    store.set_overlay(arguments.value("--stdin-filename"), std::move(*text));
  }
  auto session = session_of(arguments, /*will_return=*/false);
  if (!session) return session.takeError();
  if (llvm::Error error = session->analyse(store)) return error;
  if (!limit) return print_findings(*session, arguments);
  if (input && !arguments.has("--diff")) return fix_standard_input(*session, *limit, *input, arguments);
  return fix(*session, *limit, arguments);
}

llvm::Expected<int> run_check(const Arguments& arguments) {
  if (arguments.has("--undo")) return undo(arguments);
  auto status = check_or_fix(arguments);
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
      .options = with_session_options(with_fixing_options({
          {"--fix",
           "Apply the fixes that are proved. =safe: only those that keep every bit; =likely: also those that "
           "rest on a printed condition",
           Takes::optional_value,
           "LEVEL",
           {"safe", "rounding", "likely"}},
          {"--unsafe-fixes", "With --fix or --diff, also apply the fixes that can lose the answer"},
          {"--undo", "Put back the files of a run with --verify that was cut off"},
          {"--update-baseline", "Accept the present findings by writing them to the baseline"},
          {"--stdin-filename", "Check standard input, the path -, as if it were this file", Takes::value,
           "FILE"},
          {"--statistics", "Count the findings of each rule, and do not show them"},
          {"-q,--quiet", "Print the findings, and nothing else"},
          {"--exit-zero", "Exit with 0 even if there are findings"},
      })),
      .run = run_check,
  };
}

}  // namespace kernfit::cli
