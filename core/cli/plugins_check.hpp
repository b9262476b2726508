#pragma once

#include "cli/command.hpp"

namespace fabricgate {

// It must be given an empty registry: a plugin that crashes as it loads may lie in a plugin folder.
CliCommand plugins_check_command();

}  // namespace fabricgate
