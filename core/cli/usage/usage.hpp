// Generates the man pages and shell completions from the table of commands.
#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

using Commands = std::vector<CliCommand>;

// The name of a command's man page, such as "fabricgate-plugins-list".
std::string page_name(const CliCommand& command);
std::string overview_page(const Commands& commands, const std::string& date);
std::string command_page(const CliCommand& command, const std::string& date);

std::string bash_completion(const Commands& commands);
std::string zsh_completion(const Commands& commands);

}  // namespace fabricgate::cli
