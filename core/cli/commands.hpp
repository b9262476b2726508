#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

// In the order of the help.
std::vector<CliCommand> all_commands();

}  // namespace fabricgate::cli
