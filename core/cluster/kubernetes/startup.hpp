// From pods that exist to agents that listen.
#pragma once

#include "cluster/kubernetes/deployment.hpp"
#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/run_record.hpp"

namespace fabricgate::cluster::kubernetes {

// The main container's command. Unless an init container brings the agent, it waits for `Startup` to copy it in.
std::vector<std::string> agent_command(bool copied_in, int seconds);

struct Startup {
  const Kubectl& kubectl;
  const RunRecord& record;
  const std::vector<PlannedPod>& pods;
  std::function<bool()> interrupted;
  std::function<void(const std::string&)> progress;
  Clock::time_point deadline;
  bool tolerant = false;     // of nodes that fail where others succeed
  config::Labels addresses;  // by pod, once all run
  config::Labels absent;     // by node, why it was given up; its pod must be taken from `pods` before the next step

  // Each gives no finding if it succeeds or is interrupted, and throws Error for a fault in the set-up.
  std::vector<Finding> await_pods();
  std::vector<Finding> copy_agents();
};

Call list_pods(const RunRecord& record);

}  // namespace fabricgate::cluster::kubernetes
