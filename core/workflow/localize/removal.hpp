// Takes faulty nodes out of service.
#pragma once

#include "workflow/localize/node_group.hpp"

namespace fabricgate::workflow {

// The commands with which the user can drain or cordon the faulty nodes. `launcher` decides whether they are Slurm
// commands, Kubernetes commands or both.
std::vector<std::string> removal_commands(const NodeGroup& node_group, const std::vector<FaultyNode>& faulty,
                                          const std::string& launcher);

}  // namespace fabricgate::workflow
