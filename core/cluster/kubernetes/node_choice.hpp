// Which nodes a check runs on, and why the others are left out.
#pragma once

#include "cluster/kubernetes/offer.hpp"
#include "cluster/manifests/shape.hpp"
#include "fabricgate/detection.hpp"
#include "fabricgate/finding.hpp"
#include "model/requirements.hpp"

namespace fabricgate::cluster::kubernetes {

using Nodes = std::vector<const Node*>;

struct NodeRequest {
  ClusterOptions pods;
  std::vector<std::string> nodes;  // if empty, use every suitable node
  std::optional<int> count;
  bool tolerates_shortfalls = false;  // see Launcher::tolerate_shortfalls
  std::set<std::string> admitted;     // the nodes whose cordon is ours, and is tolerated for a retest
  GpuVendors gpu_vendors;
};

struct NodeNeeds {
  const GpuVendor& vendor;
  bool gpus = false;
  std::vector<Resource> resources;  // a pod requests each of these resources that its node has
};

// The vendor whose GPUs the run is about: the user's choice, or else the first that the requested nodes have. With
// `uses_gpus`, throws Error "setup.gpu-choice" if one node has several vendors' GPUs, or the named nodes do.
const GpuVendor& gpu_vendor_of(const Cluster& cluster, const NodeRequest& wanted_nodes, bool uses_gpus);

// True if any requested node has GPUs, working or not. Throws Error "input.nodes" for an unknown node name.
bool shows_gpus(const Cluster& cluster, const NodeRequest& wanted_nodes);

// True if the node has a cordon that the run's pods do not tolerate.
bool is_cordoned_off(const Node& node, const NodeRequest& wanted_nodes);

struct NodeChoice {
  Nodes nodes;
  std::vector<LeftOut> left_out;  // the nodes that are in the run's scope, but cannot be used
  std::vector<Finding> findings;
};

NodeChoice choose_nodes(const Cluster& cluster, const NodeRequest& wanted_nodes, const NodeNeeds& needs,
                        const References& references);

// The value for `Finding::node`: the name if there is exactly one, or else null.
std::optional<std::string> only_node(const std::vector<std::string>& names);

}  // namespace fabricgate::cluster::kubernetes
