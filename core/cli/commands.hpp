#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

// A group of related commands, as --help lists them.
struct CommandGroup {
  std::string title;
  std::vector<CliCommand> commands;
};

std::vector<CommandGroup> command_groups();
std::vector<CliCommand> all_commands();

// Each command is defined in cli/commands/, in the file with the command's name.
CliCommand accept_command();
CliCommand run_command();
CliCommand localize_command();
CliCommand sweep_command();
CliCommand doctor_command();
CliCommand detect_command();
CliCommand topo_command();
CliCommand audit_command();
CliCommand preflight_command();
CliCommand watch_command();
CliCommand analyze_command();
CliCommand report_command();
CliCommand explain_command();
CliCommand baseline_capture_command();
CliCommand baseline_compare_command();
CliCommand render_command();
CliCommand aicr_command();
CliCommand cleanup_command();
CliCommand plugins_list_command();
CliCommand plugins_show_command();
CliCommand plugins_check_command();
CliCommand plugins_new_command();

}  // namespace fabricgate::cli
