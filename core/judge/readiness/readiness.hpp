#pragma once

#include "config/plugins/plugin.hpp"
#include "judge/readiness/report.hpp"
#include "model/protocol/rank.hpp"
#include "model/selection.hpp"

namespace fabricgate::judge {

// The nodes to check: those that are about to run a job, or those that the user gave to `doctor`.
struct ReadinessInput {
  const std::vector<NodeFacts>& nodes;
  const GpuVendors& gpu_vendors;
  std::vector<const Selection*> selections;  // the selected fabrics; `plugin` is never null
  std::vector<Env> envs;                     // each node's environment for its ranks; empty if the node runs no ranks
  Engine engine = Engine::nccl;
  int ranks_per_node = 1;
  // For `doctor` and `accept`: the facts include the slow probes, and a setting that a job would survive may be an
  // error.
  bool thorough = false;
};

// Runs the readiness checks. The findings of fabric detection are not repeated: they are in the selections.
std::vector<Finding> check_readiness(const ReadinessInput& input);
// Like check_readiness, but also says which checks could be made.
ReadinessReport report_readiness(const ReadinessInput& input);

// Only the checks of the ports' rates and of the PCIe links, on the one node of the selection.
std::vector<Finding> check_link_speeds(const NodeFacts& node, const Selection& selection, const GpuVendors& vendors);

// Whether the finding shows a PCIe link that carries less than the devices behind it can send. Other warnings about
// PCIe may do no harm.
bool limits_speed(const Finding& finding);
// Whether the finding is about the PCIe switch above its device, and not about the device itself.
bool is_switch_uplink(const Finding& finding);

}  // namespace fabricgate::judge
