#pragma once

#include "workflow/plugin_check/tests.hpp"

namespace fabricgate::workflow::conformance {

// Loads the plugin into this process and tests it. Notes go to standard output, and what the plugin prints to
// standard error. True if no test failed.
bool run_suite(const std::string& path, const Render& render);

}  // namespace fabricgate::workflow::conformance
