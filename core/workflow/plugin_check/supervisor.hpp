#pragma once

#include "base/process/child.hpp"
#include "workflow/plugin_check/report.hpp"

namespace fabricgate::workflow::conformance {

// Runs a child process that calls `run_suite`, and builds a report from its notes and its exit status. A plugin that
// crashes or hangs takes down only the child.
PluginReport supervise(const std::string& path, const Command& command, double seconds);

}  // namespace fabricgate::workflow::conformance
