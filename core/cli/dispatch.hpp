#pragma once

#include <string>
#include <vector>

namespace fabricgate::cli {

// Runs the command line, prints its outcome, and gives the exit status.
int dispatch(const std::vector<std::string>& words);

}  // namespace fabricgate::cli
