#pragma once

#include "config/plugins/plugin.hpp"
#include "judge/readiness/report.hpp"
#include "model/protocol/rank.hpp"
#include "model/selection.hpp"

namespace fabricgate::judge {

// The nodes to check: those that are about to run a job, or those that the user gave to `doctor`.
struct ReadinessInput {
  const std::vector<NodeFacts>& nodes;
  std::vector<const Selection*> selections;  // the selected fabrics; `plugin` is never null
  std::vector<Env> envs;                     // each node's environment for its ranks; empty if the node runs no ranks
  Engine engine = Engine::nccl;
  int ranks_per_node = 1;
  bool thorough = false;  // the nodes' facts include the slow probes that only `doctor` runs
};

// Runs the readiness checks. The findings of fabric detection are not repeated: they are in the selections.
std::vector<Finding> check_readiness(const ReadinessInput& input);
// Like check_readiness, but also says which checks could be made.
ReadinessReport report_readiness(const ReadinessInput& input);

}  // namespace fabricgate::judge
