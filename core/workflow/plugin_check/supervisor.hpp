#pragma once

#include "base/process/child.hpp"
#include "workflow/plugin_check/report.hpp"

namespace fabricgate::workflow::conformance {

// Runs a command that calls `run_suite`, and makes a report of its notes and of how it ended.
PluginReport supervise(const std::string& path, const Command& command, double seconds);

}  // namespace fabricgate::workflow::conformance
