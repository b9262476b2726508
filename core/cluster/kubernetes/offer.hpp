// Matches a node's devices with the resources that a plugin declares.
#pragma once

#include "cluster/kubernetes/cluster.hpp"

namespace fabricgate::cluster::kubernetes {

struct Offer {
  config::DeviceRequest request;  // the request that takes every such device on the node
  int devices = 0;                // 0 if the number cannot be determined
  int unhealthy = 0;              // additional devices that the node has but cannot allocate
  std::string holder;             // a pod or claim that is using some of the devices
  bool one_of_several = false;    // the node offers other resources that match the same pattern
};

// Returns what the node offers of this resource: several offers if several names match the resource's pattern. If the
// node lacks the resource, tries its alternatives in order.
std::vector<Offer> find_offers(const Cluster& cluster, const Node& node, const Resource& resource);
// The node's GPUs of this vendor, from the device plugin or else from the DRA driver. `kind` allows only one of the
// two.
std::optional<Offer> find_gpus(const Node& node, const GpuVendor& vendor, std::optional<ResourceKind> kind = {});

// Why `find_offers` found nothing, as in "vpc.amazonaws.com/efa is not among the allocatable resources".
std::string describe_missing(const Cluster& cluster, const Node& node, const Resource& resource);
// The node's extended resources and DRA drivers, except those for GPUs.
std::vector<std::string> other_offers(const Node& node, const GpuVendor& vendor);

}  // namespace fabricgate::cluster::kubernetes
