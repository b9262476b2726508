// Which nodes a check runs on, and why the others are left out.
#pragma once

#include "cluster/kubernetes/offer.hpp"
#include "cluster/manifests/shape.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate::cluster::kubernetes {

using Nodes = std::vector<const Node*>;

struct NodeRequest {
  ClusterOptions pods;
  std::vector<std::string> nodes;  // empty: all that suit
  std::optional<int> count;
};

struct NodeNeeds {
  bool gpus = false;
  std::vector<Resource> resources;  // those that the pods will take from a node that has them
};

// Whether a node that is wished for has GPUs, working or not. Throws Error "input.nodes" for an unknown name.
bool shows_gpus(const Cluster& cluster, const NodeRequest& wanted_nodes);

Nodes choose_nodes(const Cluster& cluster, const NodeRequest& wanted_nodes, const NodeNeeds& needs,
                   std::vector<Finding>& findings);

// A finding's node, which is set only where one node is meant.
std::optional<std::string> only_node(const std::vector<std::string>& names);

}  // namespace fabricgate::cluster::kubernetes
