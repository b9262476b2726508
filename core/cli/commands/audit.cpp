#include "workflow/audit/audit.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_audit(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  return reply_with(invocation,
                    workflow::audit_files(invocation.registry, {.paths = arguments.operands(),
                                                                .fabric = arguments.text("fabric").value_or("auto"),
                                                                .profile = read_profile(invocation),
                                                                .topology_out = arguments.text("topology-out")}));
}

}  // namespace

CliCommand audit_command() {
  return {
      .name = "audit",
      .operands = "PATH...",
      .summary = "Check saved switch configurations and cabling, without logging in to any switch",
      .example = "fabricgate audit switches/ cables.csv doctor.json --profile adaptive-routing",
      .options = {"fabric", "profile"},
      .own_options = {{"topology-out", "FILE", "write the topology that the cabling shows, for `localize --topology`"}},
      .perform = perform_audit};
}

}  // namespace fabricgate::cli
