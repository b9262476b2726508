#include "workflow/localize/removal.hpp"

#include "fabricgate/shell.hpp"

namespace fabricgate::workflow {
namespace {

std::string drain_reason(const NodeGroup& node_group, const FaultyNode& fault) {
  if (fault.nic) return "NIC " + *fault.nic;
  if (fault.intermittent) return "intermittent";
  if (fault.failed_with.empty()) return "has less than expected";
  return fault.busbw_gbs ? "slow " + operation_of(node_group) : "fails " + one_operation_of(node_group);
}

}  // namespace

std::vector<std::string> removal_commands(const NodeGroup& node_group, const std::vector<FaultyNode>& faulty,
                                          const std::string& launcher) {
  std::vector<std::string> commands;
  if (faulty.empty()) return commands;
  std::string cordon = "kubectl cordon";
  for (const FaultyNode& fault : faulty) {
    cordon += " " + shell_word(fault.node);
    if (launcher == "kubernetes") continue;
    const std::string reason = "fabricgate: " + drain_reason(node_group, fault);
    commands.push_back("scontrol update NodeName=" + shell_word(fault.node) +
                       " State=DRAIN Reason=" + shell_word(reason));
  }
  if (launcher != "slurm") commands.push_back(cordon);
  return commands;
}

}  // namespace fabricgate::workflow
