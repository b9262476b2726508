// The pods that one check needs, from what the cluster offers and what the plugins declare.
#pragma once

#include "cluster/kubernetes/node_choice.hpp"
#include "config/request/choice.hpp"

namespace fabricgate::cluster::kubernetes {

struct PlannedPod {
  std::string node;
  std::string architecture;
  PodShape shape;  // still without a name or a command
};

struct Deployment {
  std::vector<PlannedPod> pods;  // none after an error
  std::vector<const config::Plugin*>
      detected;  // for each class that was left to detection, if the cluster shows just one
  std::vector<Finding> findings;
};

// Throws Error "input.nodes" for an unknown node, and "input.option" if nothing names an image.
Deployment plan_deployment(const Cluster& cluster, const NodeRequest& wanted_nodes, const config::Registry& registry,
                           const config::Choices& choices, const Check& check);

}  // namespace fabricgate::cluster::kubernetes
