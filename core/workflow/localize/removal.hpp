// Words the reason for draining a node, and the commands with which a user drains or resumes nodes.
#pragma once

#include "model/localization.hpp"

namespace fabricgate::workflow {

// As in "fabricgate: NIC mlx5_1".
std::string drain_reason(const FaultyNode& fault);

// The commands with which the user can drain or cordon the faulty nodes, just as --drain would. `launcher` decides
// whether they are Slurm commands, Kubernetes commands or both.
std::vector<std::string> removal_commands(const std::vector<FaultyNode>& faulty, const std::string& launcher);

// The command that puts nodes back in service. `launcher` is "slurm" or "kubernetes".
std::string resume_command(const std::vector<std::string>& nodes, const std::string& launcher);

}  // namespace fabricgate::workflow
