// Turns a check and the nodes' facts into jobs: the ranks, their NICs and variables, and the floors.
#pragma once

#include "model/protocol/job.hpp"
#include "model/settings.hpp"
#include "plan/floor.hpp"
#include "plan/selection.hpp"

namespace fabricgate::plan {

struct PlanRequest {
  const Check& check;
  const std::vector<NodeFacts>& nodes;
  const Selection& selection;
  std::vector<Selection> companions;  // fabrics of other classes that the job may use too
  const Settings& settings;
  Floors floors;  // from floors_for; plan_check adds the derived floor
  const References& references;
  bool one_machine = false;  // all the nodes are really this machine, so they can use loopback
  std::string secret;        // the host engine's ranks authenticate each other with this secret
};

struct PlannedJob {
  std::vector<std::size_t> nodes;  // indexes into PlanRequest::nodes
  std::optional<Job> job;          // null if these nodes cannot run the check
  std::vector<Finding> findings;   // why there is no job, unless the selection's findings already explain it
  std::vector<Finding> overrides;  // the site's and the user's settings that the plan replaces or removes
  Floors floors;
  // The fabric in `companions` that connects all these nodes, if any; no NIC is used then.
  std::string domain_fabric;
  std::map<std::size_t, Env> env_origins;  // by node: where each of its ranks' variables came from
  bool through_nics = false;               // the job has one node, whose ranks must reach each other through its NICs
};

// Returns one job for all the nodes. A check with Proves::domain instead gets one job for each domain of the fabric,
// such as an NVLink clique.
std::vector<PlannedJob> plan_check(const PlanRequest& request);

// Whether --cross-rail applies to the check. Only an all-to-all over NICs has paths between rails.
bool crosses_rails(const Check& check, const Settings& settings);

// Whether --through-nics applies to the check, when it runs on one node. Only a check of the network uses NICs alone.
bool goes_through_nics(const Check& check, const Settings& settings);

// The variables that make NCCL log enough to prove which transport it used.
const Env& logging_env();

}  // namespace fabricgate::plan
