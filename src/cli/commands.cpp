#include "cli/commands.h"

namespace kernfit::cli {

std::vector<Command> all_commands() {
  return {check_command(),   port_command(), server_command(), gpu_command(),    inspect_command(),
          explain_command(), run_command(),  rules_command(),  header_command(), completion_command()};
}

}  // namespace kernfit::cli
