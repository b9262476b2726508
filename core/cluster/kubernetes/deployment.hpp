// Plans the pods for one check, by matching the cluster's resources with those that the plugins declare.
#pragma once

#include "cluster/kubernetes/node_choice.hpp"
#include "config/request/choice.hpp"

namespace fabricgate::cluster::kubernetes {

struct PlannedPod {
  std::string node;
  std::string architecture;
  PodShape shape;  // the launcher adds the name and the command later
  // The first request that should bring the pod devices of the fabric under test. Null if that fabric needs none.
  std::optional<config::DeviceRequest> fabric_devices;
};

struct Deployment {
  std::vector<PlannedPod> pods;  // empty if there is an error finding, unless shortfalls are tolerated
  // The auto-detected plugins. A fabric class has an entry if the user named no fabric for that class and exactly one
  // plugin matches the cluster's resources.
  std::vector<const config::Plugin*> detected;
  std::vector<LeftOut> left_out;
  std::vector<Finding> findings;
  std::string gpu_vendor;
};

// Throws Error "input.nodes" for an unknown node, and "input.option" if neither the user nor the plugin gives an image.
Deployment plan_deployment(const Cluster& cluster, const NodeRequest& wanted_nodes, const config::Registry& registry,
                           const config::Choices& choices, const Check& check);

}  // namespace fabricgate::cluster::kubernetes
