#pragma once

#include "config/plugins/plugin.hpp"
#include "judge/readiness/report.hpp"
#include "model/protocol/rank.hpp"
#include "model/selection.hpp"

namespace fabricgate::judge {

// Nodes that are about to run a job, or that `doctor` was pointed at.
struct ReadinessInput {
  const std::vector<NodeFacts>& nodes;
  std::vector<const Selection*> selections;  // each has a plugin
  std::vector<Env> envs;                     // as each node's ranks would have it; empty for a node that runs none
  Engine engine = Engine::nccl;
  int ranks_per_node = 1;
  bool thorough = false;  // they were surveyed so
};

// The readiness checks beyond those of detection, whose findings are in the selections.
std::vector<Finding> check_readiness(const ReadinessInput& input);
// The same, with what was checked.
ReadinessReport report_readiness(const ReadinessInput& input);

}  // namespace fabricgate::judge
