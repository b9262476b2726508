// Describes a trial's nodes for the result, from their facts and the plan instead of from the logs.
#pragma once

#include "workflow/runner/trial_run.hpp"

namespace fabricgate::workflow {

std::vector<std::string> names_of(const std::vector<Nic>& nics);
// How the node's first rank is started.
const RankLaunch& launch_on(const plan::PlannedJob& planned, std::size_t node);
// The variables that a rank ends up with, given those that it would inherit on its node.
Env env_seen_by(const RankLaunch& launch, Env inherited);

// Sets the fabric, and each node's NICs and variables.
void describe_nodes(const TrialRun& trial, CheckResult& check);
// Call after describe_nodes. Adds each node's platform, and where its NICs and variables came from.
void describe_origins(const TrialRun& trial, CheckResult& check);
// The matrices of paths between GPUs and NICs. Nodes with the same paths share a matrix. A node with no GPU has none.
std::vector<PathMatrix> matrices_of(const TrialRun& trial);
// The models and firmware of the compute NICs.
std::map<std::string, std::string> hardware_of(const TrialRun& trial);

// Runs the checks of `doctor` on the trial's nodes, with the trial's settings.
std::vector<Finding> find_unready(const TrialRun& trial);

}  // namespace fabricgate::workflow
