// Writes a ticket for each fault: a few lines that a supplier can act on without fabricgate.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// How the name of a RailResult begins if the node has no NIC on that rail.
inline constexpr std::string_view missing_nic_prefix = "the missing NIC of rail ";

// Both overloads return the fault with its ticket, and append its finding to `findings`.
FaultyNode describe_fault(const Journal& journal, const search::NodeStatus& status, const search::Level& level,
                          const search::PartDiagnosis& diagnosis, bool intermittent, std::vector<Finding>& findings);
FaultySwitch describe_fault(const Journal& journal, const search::SwitchFault& fault, std::vector<Finding>& findings);

// The commands with which the user can drain or cordon the faulty nodes. `launcher` decides whether they are Slurm
// commands, Kubernetes commands or both.
std::vector<std::string> removal_commands(const NodeGroup& node_group, const std::vector<FaultyNode>& faulty,
                                          const std::string& launcher);

}  // namespace fabricgate::workflow
