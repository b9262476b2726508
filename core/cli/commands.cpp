#include "cli/commands.hpp"

namespace fabricgate::cli {

std::vector<CommandGroup> command_groups() {
  return {{"Measure the fabric", {accept_command(), run_command(), localize_command(), sweep_command()}},
          {"Inspect nodes and switches, without a benchmark",
           {doctor_command(), detect_command(), topo_command(), audit_command()}},
          {"Keep a cluster healthy", {preflight_command(), watch_command()}},
          {"Work with logs and results",
           {analyze_command(), report_command(), explain_command(), baseline_capture_command(),
            baseline_compare_command()}},
          {"Work with Kubernetes, Slurm and AICR", {render_command(), aicr_command(), cleanup_command()}},
          {"List and write plugins",
           {plugins_list_command(), plugins_show_command(), plugins_check_command(), plugins_new_command()}}};
}

std::vector<CliCommand> all_commands() {
  std::vector<CliCommand> commands;
  for (CommandGroup& group : command_groups()) std::ranges::move(group.commands, std::back_inserter(commands));
  return commands;
}

}  // namespace fabricgate::cli
