#pragma once

#include <string>

namespace fabricgate::cli {

// The debug log goes to standard error, and only with --verbose.
void start_log(bool verbose);
// Writes one line to the debug log. Returns false if the log is off.
bool log_step(const std::string& step);

}  // namespace fabricgate::cli
