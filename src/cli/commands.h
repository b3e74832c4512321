#pragma once

#include <vector>

#include "cli/command.h"

namespace kernfit::cli {

// Each is defined in the file of its name.
Command check_command();
Command port_command();
Command server_command();
Command gpu_command();
Command inspect_command();
Command explain_command();
Command run_command();
Command rules_command();
Command header_command();
Command completion_command();

// In the order that --help lists them.
std::vector<Command> all_commands();

}  // namespace kernfit::cli
