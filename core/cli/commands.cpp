#include "cli/commands.hpp"

namespace fabricgate::cli {

// Each is in the file of its name. They are declared here, so that a new one does not rebuild the others.
CliCommand run_command();
CliCommand detect_command();
CliCommand doctor_command();
CliCommand topo_command();
CliCommand sweep_command();
CliCommand localize_command();
CliCommand audit_command();
CliCommand report_command();
CliCommand explain_command();
CliCommand render_command();
CliCommand cleanup_command();
CliCommand aicr_command();
CliCommand analyze_command();
CliCommand baseline_capture_command();
CliCommand baseline_compare_command();
CliCommand plugins_list_command();
CliCommand plugins_show_command();
CliCommand plugins_check_command();
CliCommand plugins_new_command();

std::vector<CliCommand> all_commands() {
  return {run_command(),
          detect_command(),
          analyze_command(),
          doctor_command(),
          topo_command(),
          sweep_command(),
          localize_command(),
          audit_command(),
          report_command(),
          explain_command(),
          render_command(),
          cleanup_command(),
          aicr_command(),
          baseline_capture_command(),
          baseline_compare_command(),
          plugins_list_command(),
          plugins_show_command(),
          plugins_check_command(),
          plugins_new_command()};
}

}  // namespace fabricgate::cli
