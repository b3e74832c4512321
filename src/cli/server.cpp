#include "server/server.h"

#include "cli/commands.h"
#include "cli/session_options.h"

namespace kernfit::cli {
namespace {

llvm::Expected<int> run_server(const Arguments& arguments) {
  const auto make_session = [&](const std::string& path,
                                const base::FileStore& store) -> llvm::Expected<check::Session> {
    Arguments own = arguments;
    own.operands = {path};
    if (llvm::Error error = add_settings(check_command(), own, store)) return error;
    return session_of(own, /*will_return=*/true);
  };
  return server::serve(make_session, KERNFIT_VERSION);
}

}  // namespace

Command server_command() {
  std::vector<Option> options = with_session_options({{"--stdio", "Has no effect; some editors pass it"}});
  std::erase_if(options, [](const Option& option) { return option.name == "--format"; });
  return {.name = "server",
          .summary = "The findings and fixes of check in an editor, over the Language Server Protocol",
          .after_dashes = "compiler flags",
          .examples =
              "  kernfit server              started by the editor; each file follows its own project's "
              "settings\n"
              "  kernfit server --gpu A100   with options that replace those settings, as for check\n",
          .options = std::move(options),
          .run = run_server,
          .reads_settings_itself = true};
}

}  // namespace kernfit::cli
