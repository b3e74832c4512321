#include "explain/explain.h"

#include <llvm/Support/Process.h>

#include "base/error.h"
#include "base/files.h"
#include "cli/command.h"
#include "explain/scan/read.h"
#include "explain/scan/scanner.h"

namespace kernfit::cli {
namespace {

llvm::Expected<int> explain(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.operands;
  llvm::append_range(paths, arguments.after_dashes);
  if (paths.size() > 1)
    return failure("explain reads one log; join several with `cat A B | kernfit explain`");
  llvm::Expected<catalog::Platform> platform = platform_of(arguments);
  if (!platform) return platform.takeError();

  const std::string path = paths.empty() ? "-" : paths.front();
  if (path == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "Paste the log, then press Ctrl-D.\n";
  explain::Scanner scanner;
  if (llvm::Error error = explain::read_log(path, [&](llvm::StringRef piece) { scanner.feed(piece); }))
    return error;
  const std::string name = path == "-" ? "<stdin>" : base::absolute_path(path);
  return print_report(explain::explain(std::move(scanner).finish(), *platform, name), arguments);
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Say what an error in a build or run log means, and what to change",
          .operands = "LOG",
          .examples =
              "  make 2>&1 | kernfit explain\n"
              "  kernfit explain build.log --gpu 'RTX 4090' --toolkit 12.4\n",
          .options = with_shared_options({}),
          .run = explain};
}

}  // namespace kernfit::cli
