#pragma once

#include "cli/command.hpp"

namespace fabricgate {

CliCommand plugins_new_command();

}  // namespace fabricgate
