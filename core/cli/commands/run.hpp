#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

// Reads the flags of `run` and runs it, but prints nothing. `aicr` uses it too.
Result perform_run(const Invocation& invocation);

}  // namespace fabricgate::cli
