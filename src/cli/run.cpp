#include <llvm/Support/FileSystem.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "machine/devices.h"
#include "run/directory.h"
#include "run/outcome.h"

namespace kernfit::cli {
namespace {

llvm::Expected<std::unique_ptr<llvm::raw_fd_ostream>> open_report(const std::string& path) {
  if (path.empty()) return std::make_unique<llvm::raw_fd_ostream>(STDERR_FILENO, /*shouldClose=*/false);
  std::error_code error;
  auto file = std::make_unique<llvm::raw_fd_ostream>(path, error);
  if (error) return failure("{0}: cannot write: {1}", path, error.message());
  return file;
}

llvm::Expected<run::ExitStatus> watch(llvm::ArrayRef<std::string> command, const Arguments& arguments) {
  auto platform = platform_of(arguments);
  if (!platform) return platform.takeError();
  const run::Settings settings{!arguments.has("--no-fill"), arguments.value("--cupti")};
  if (!settings.cupti.empty() && !llvm::sys::fs::is_regular_file(settings.cupti))
    return failure("--cupti: {0} is not a file", settings.cupti);
  auto out = open_report(arguments.value("--output"));
  if (!out) return out.takeError();
  run::Directory directory;
  auto environment = directory.prepare(settings);
  if (!environment) return environment.takeError();
  auto ending = run::run_program(command, *environment);
  if (!ending) return ending.takeError();

  const run::Observations seen = directory.collect();
  const std::string no_gpu = seen.launches == 0 ? machine::query_nvidia_driver().problem : "";
  const run::Outcome outcome = judge_run(seen, *ending, no_gpu, platform->toolkit);
  llvm::raw_fd_ostream& stream = **out;
  print_report(outcome.report, arguments, stream);
  stream.flush();
  const std::error_code error = stream.error();
  stream.clear_error();
  if (error && arguments.has("--output"))
    return failure("{0}: cannot write: {1}", arguments.value("--output"), error.message());
  if (ending->status == 0)
    ending->status = outcome.has_failure || (arguments.has("--strict") && !outcome.is_complete);
  return ending;
}

llvm::Expected<int> run(const Arguments& arguments) {
  if (!arguments.operands.empty() && !arguments.after_dashes.empty())
    return failure("put the program and all of its arguments after --");
  const auto& command = arguments.operands.empty() ? arguments.after_dashes : arguments.operands;
  if (command.empty()) return failure("run needs a program: kernfit run -- ./program");
  auto ending = watch(command, arguments);
  if (!ending) return ending.takeError();
  if (ending->signal != 0) run::die_by(ending->signal);
  return ending->status;
}

}  // namespace

Command run_command() {
  std::vector<Option> options = with_shared_options(
      {{"-o,--output", "Write the report to this file instead of standard error", Takes::value, "FILE"},
       {"--no-fill", "Leave new device memory as it is, instead of filling it with NaN"},
       {"--strict", "Exit 1 also if the run could not be watched, or launched nothing"},
       {"--cupti", "The CUPTI library to use", Takes::value, "FILE"}});
  // The card and the driver are those of this machine.
  std::erase_if(options,
                [](const Option& option) { return option.name == "--gpu" || option.name == "--driver"; });
  return {.name = "run",
          .summary = "Run a program, and report kernels that never ran",
          .operands = "PROGRAM",
          .after_dashes = "the program and its arguments",
          .examples =
              "  kernfit run -- ./solver --steps 100\n"
              "  kernfit run --format json -o launches.json -- python -m pytest",
          .options = std::move(options),
          .run = run};
}

}  // namespace kernfit::cli
