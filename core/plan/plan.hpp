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
  Floors floors;  // the stated ones
  const References& references;
  bool one_machine = false;
  std::string secret;
};

struct PlannedJob {
  std::vector<std::size_t> nodes;
  std::optional<Job> job;          // null if these nodes cannot run it
  std::vector<Finding> findings;   // why not, where the selection's findings do not say
  std::vector<Finding> overrides;  // of the site's and the user's settings
  Floors floors;
  std::string domain_fabric;               // a companion that joins all these nodes, so that the network plays no part
  std::map<std::size_t, Env> env_origins;  // by node: where each of its ranks' variables came from
};

// One job, or one for each domain of the fabric.
std::vector<PlannedJob> plan_check(const PlanRequest& request);

// All that NCCL must log for its transport to be proven.
const Env& logging_env();

}  // namespace fabricgate::plan
