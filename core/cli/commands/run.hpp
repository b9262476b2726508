#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

// Reads the flags of `run` and runs the checks, but prints nothing. The `aicr` command calls this function too.
Result perform_run(const Invocation& invocation);

}  // namespace fabricgate::cli
