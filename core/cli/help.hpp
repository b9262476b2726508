#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

std::string overview();
std::string help(const CliCommand& command);
std::string version_line();

}  // namespace fabricgate::cli
